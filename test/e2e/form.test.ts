import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { waitFor } from "@/lib/sandbox/processes";
import { platformConfigFor, readPackageFile } from "@/lib/sandbox/seed";
import { crdWith, everyShape, list, object, string } from "../fields/forms";
import { openDialog, tooSmallForPhones } from "../support/browser";
import {
  button,
  commit,
  editor,
  editPage,
  expectAccessible,
  field,
  open,
  page,
  paste,
  registry,
  sandbox,
  see,
  submittedLines,
  withSandboxAndPage,
  yamlText,
} from "../support/form-page";

const widgetCrd = crdWith(object({ ...everyShape.properties, add: list(string) }));
const zoneCrd = crdWith(object({ region: string }, { required: ["region"] }), { kind: "Zone", scope: "Cluster", versions: ["v1", "v2"] });

withSandboxAndPage();
beforeAll(async () => {
  const config = parse(platformConfigFor(["todo"]));
  config.kinds.push({ crd: widgetCrd.metadata.name }, { crd: zoneCrd.metadata.name, title: "Route 53 zone" });
  await sandbox.cluster.apply(widgetCrd, zoneCrd);
  await commit({ "slipway.yaml": stringify(config) });
  await waitFor("the new kinds to be on offer", async () => (await fetch(`${sandbox.portal}/catalog/Zone`)).ok);
});

describe("fields", () => {
  test("every shape can be filled in, and the API server stores what was typed", async () => {
    await open("/new?kind=Widget&name=one");
    await field("Title").fill("two\nlines");
    await field("Ratio").pressSequentially("1.50");
    await field("Enabled").selectOption("false");
    await field("Max unavailable").fill("25%");
    await field("Note").fill("null");
    for (const fold of ["Hosts", "Routes", "Selector", "Automated", "Values", "Plugin"]) await button(fold).click();
    await button("Add host").click();
    await page.keyboard.type("a.example.com\n");
    for (const name of ["second", "first"]) {
      await button("Add route").click();
      await page.keyboard.type(name);
    }
    await button("Move Route 2 up").click();
    for (const key of ["example.com", "example.com/team", "80"]) {
      await button("Add entry to Selector").click();
      await page.keyboard.type(`${key}\n`);
      await page.keyboard.press("Tab");
      await page.keyboard.type(String(key.length));
    }
    await page.getByRole("group", { name: "Automated" }).getByLabel("Include it even if empty").check();
    await field("Prune").selectOption("true");
    await field("Prune").selectOption("");
    await field("Values, as YAML").fill("a: [1");
    await see(page.getByText("To fix: Values")).toBeVisible();
    await field("Values, as YAML").fill("a: [1, {b: no}]");
    await field("Other fields, as YAML").fill("extra: 1");
    await field("ID").fill("p");
    await expectAccessible();

    const resource = parse(await yamlText());
    expect(resource.spec).toEqual({
      title: "two\nlines",
      ratio: 1.5,
      enabled: false,
      maxUnavailable: "25%",
      note: null,
      hosts: ["a.example.com"],
      routes: [{ name: "first" }, { name: "second" }],
      selector: { "example.com": "11", "example.com/team": "16", 80: "2" },
      automated: {},
      values: { a: [1, { b: false }] },
      plugin: { id: "p", extra: 1 },
    });
    const stored = await sandbox.cluster.request(
      "POST",
      "/apis/example.com/v1/namespaces/todo-dev/widgets?dryRun=All&fieldValidation=Strict",
      resource,
    );
    expect(stored.spec).toEqual({ ...resource.spec, mode: "safe" });
  });

  test("the search keeps what is typed while its combobox loads, and works by keyboard and by pointer", async () => {
    await open("/new?kind=Database&name=one&spec.engine=mysql");
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/_next/static/**/*.js", (route) => released.then(() => route.continue()));
    const [search, options] = [field("Find a field"), page.getByRole("listbox", { name: "Fields" }).getByRole("option")];
    await search.pressSequentially("back");
    release();
    await see(options.first()).toContainText("Backups");
    await page.keyboard.type("ups");
    await see(search).toHaveValue("backups");
    await expectAccessible();
    await page.keyboard.press("ArrowDown");
    await see(search).toHaveAttribute("aria-activedescendant", (await options.nth(1).getAttribute("id"))!);
    await page.keyboard.press("Escape");
    await see(search).toHaveValue("");
    await see(search).toHaveAttribute("aria-expanded", "false");
    await page.keyboard.type("zzz");
    await page.keyboard.press("Enter");
    await see(page.getByText("No field matches")).toBeVisible();
    await search.fill("retention");
    await options.first().click();
    await see(field("Retention days")).toBeFocused();
    await see(search).toHaveValue("");
    await see(page).toHaveURL(/\/new/);
  });

  test("a folded field is not rendered until a search takes the cursor to it, and is left out again once cleared", async () => {
    await open("/new?kind=Database&name=one&spec.engine=mysql");
    await see(field("Retention days")).toHaveCount(0);
    await field("Find a field").fill("retention");
    await expectAccessible();
    await page.keyboard.press("Enter");
    await see(field("Retention days")).toBeFocused();
    await see(field("Retention days")).toHaveAttribute("placeholder", "Default: 7");
    await page.keyboard.type("3");
    expect(parse(await yamlText()).spec).toEqual({ engine: "mysql", backups: { retentionDays: 3 } });
    await field("Retention days").clear();
    expect(parse(await yamlText()).spec).toEqual({ engine: "mysql" });
  });

  test("Enter submits from a field at the top, and not from one in a group", async () => {
    await open("/new?kind=Database&spec.engine=mysql&spec.backups.retentionDays=3");
    await field("Retention days").press("Enter");
    await page.keyboard.type("0");
    await see(field("Retention days")).toBeFocused();
    await field("Owner").press("Enter");
    await see(field("Name")).toBeFocused();
    await see(field("Name")).toHaveAttribute("aria-invalid", "true");
  });

  test("a CEL error appears at its field with no request, and the summary leads into a closed fold", async () => {
    await open("/new?kind=Database&spec.engine=mysql&spec.users.0.name=root");
    const requests: string[] = [];
    page.on("request", (request) => request.url().includes("/api/") && requests.push(request.url()));
    await field("Name").first().fill("one");
    await field("High availability").selectOption("true");
    await see(field("Size")).toHaveAccessibleDescription(/needs a medium or large database/);
    await button("Users").click();
    await button("Open pull request").click();
    await page.getByRole("alert").getByRole("link", { name: "User 1 › Name" }).click();
    await see(page.locator(":focus")).toHaveAccessibleDescription(/reserved for the platform/);
    expect(requests).toEqual([]);
  });

  test("the summary's link to a field far below brings its message into sight too", async () => {
    const routes = ["a", "b", "c", "d", "e"].map((name) => ({ name, weight: name === "e" ? "heavy" : 1 }));
    await open(`/new?${new URLSearchParams({ kind: "Widget", name: "one", spec: JSON.stringify({ routes }) })}`);
    await see(page.locator("[aria-invalid=true]")).not.toBeInViewport();
    await page.getByRole("link", { name: "Route 5 › Weight" }).click();
    await see(page.getByRole("group", { name: "Route 5" }).locator("[aria-live] p")).toBeInViewport({ ratio: 1 });
  });

  test("a map's key is sent as its box shows it, once the row that it clashed with is removed", async () => {
    await open("/new?kind=Database&name=tuned&spec.engine=mysql&spec.parameters.max_connections=100");
    await button("Add entry to Parameters").click();
    await page.keyboard.type("max_connections");
    await field("Parameter 2 value").fill("200");
    await see(field("Parameter 2 key")).toHaveAccessibleDescription("Another entry has this key.");
    await button("Parameters").click();
    await button("Open pull request").click();
    await see(page.getByRole("alert").filter({ hasText: "One thing to fix" })).toContainText("Another entry has this key.");
    await page.reload();
    await see(field("Parameter 2 key")).toHaveValue("max_connections");
    await button("Remove Parameter 1").click();
    await see(field("Parameter 1 key")).toHaveValue("max_connections");
    expect((await submittedLines()).filter((line) => line.includes("max_"))).toEqual(['+    max_connections: "200"']);
  });

  test("clearing a group and removing a row keep the focus, and can be undone until the next edit", async () => {
    await open("/new?kind=Widget&name=one&spec.hosts=a&spec.hosts=b&spec.add=NET_ADMIN");
    await see(button("Add item to Add")).toHaveText("Add item");
    const before = await yamlText();
    await button("Clear Hosts").click();
    await see(button("Hosts")).toBeFocused();
    await see(page.getByText("Cleared Hosts.")).toBeInViewport();
    await expectAccessible();
    await button("Undo").click();
    await see(button("Hosts")).toBeFocused();
    await button("Remove Host 1").click();
    await see(field("Host 1")).toHaveValue("b");
    await page.keyboard.press("ControlOrMeta+z");
    expect(await yamlText()).toBe(before);
    await button("Remove Host 1").click();
    await field("Title").fill("later");
    await see(button("Undo")).toHaveCount(0);
  });

  test("a pattern's error keeps the description in sight, and its regular expression folded", async () => {
    await open("/new?kind=Database&name=one&spec.engine=mysql&spec.backups.startTime=3am");
    await see(field("Start time")).toHaveAccessibleDescription(/not in the expected form.*as HH:MM in UTC/);
    await see(page.getByText("[0-5][0-9]")).toBeHidden();
    await page.getByText("The exact pattern").click();
    await see(page.getByText("[0-5][0-9]")).toBeVisible();
  });

  test("free-form YAML warns of a number that loses its spelling, and half an emoji is refused at its field", async () => {
    await open("/new?kind=Widget&name=one");
    await button("Values").click();
    await field("Values, as YAML").fill("name: api\ntag: 1.10");
    await see(field("Values, as YAML")).toHaveAccessibleDescription(/Line 2: .*1\.10 as the number 1\.1\. For text, write "1\.10"/);
    await field("Values, as YAML").fill('tag: "1.10"');
    await see(field("Values, as YAML")).toHaveAccessibleDescription("");
    await field("Title").focus();
    await page.evaluate(() => document.execCommand("insertText", false, "Go 🚀".slice(0, -1)));
    await see(field("Title")).toHaveAccessibleDescription(/half of a Unicode character/);
  });

  test("a cluster-scoped kind has no namespace, and any served version has a form", async () => {
    await open("/new?kind=zones.example.com&version=v2&name=west&spec.region=eu");
    await see(page.getByRole("heading", { level: 1 })).toHaveText("New Route 53 zone");
    await see(field("Namespace")).toHaveCount(0);
    expect(await submittedLines()).toEqual(expect.arrayContaining(["+apiVersion: example.com/v2", "+  region: eu"]));
  });

  test("the namespace follows the environment, and a taken name is refused at its field", async () => {
    await open("/new?name=web&spec.image=nginx&spec.port=80");
    await field("Environment").selectOption("prod");
    await see(field("Namespace")).toHaveValue("todo-prod");
    await see(field("Name")).toHaveAccessibleDescription(/already/);
  });

  test("the catalog leads to a field reference and to a preset, and fits a phone", async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto("/catalog");
    await expectAccessible();
    await page.getByRole("link", { name: "Fields of Database" }).click();
    await see(page.getByText("Rule: storage cannot shrink")).toBeVisible();
    await expectAccessible();
    await page.goBack();
    await page.getByRole("link", { name: "Production" }).click();
    await see(field("Retention days")).toHaveValue("14");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });
});

describe("YAML and drafts", () => {
  const manifest =
    "# The order book\napiVersion: platform.example.io/v1alpha1\nkind: Microservice\nmetadata:\n  name: orders\n  namespace: todo-prod\n" +
    "spec:\n  image: nginx # for now\n  port: 80\n";

  test("a pasted manifest fills the form, keeps its comments through an edit, and can be undone", async () => {
    await open("/new?name=before");
    await paste(`${manifest}status:\n  phase: Ready\n`.replaceAll("\n", "\r\n"));
    await see(field("Environment")).toHaveValue("prod");
    await see(page.getByText("Left out, because the cluster sets them: status.")).toBeVisible();
    await field("Port").fill("81");
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
    expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
      "orders.yaml",
      manifest.replace("80", "81"),
    ]);
    await button("Undo").click();
    await see(field("Name")).toHaveValue("before");
  });

  test("a long list shows its first rows and its mistakes, and keeps the rest", async () => {
    const hosts = Array.from({ length: 500 }, (_, index) => (index === 400 ? index : `host-${index}`));
    await open("/new?kind=Widget");
    await paste(stringify({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "long" }, spec: { hosts } }));
    await field("Host 401").fill("mended");
    await see(page.getByRole("group", { name: "Hosts" }).getByRole("textbox")).toHaveCount(101);
    expect(parse(await yamlText()).spec.hosts).toEqual(hosts.with(400, "mended"));
  });

  test("a dropped file of another kind opens in that kind's form", async () => {
    await open("/new");
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "todo-db.yaml"));
      return transfer;
    }, readPackageFile("crd/examples/todo-db.yaml"));
    await page.locator("main").dispatchEvent("drop", { dataTransfer });
    await button("Open it as Database").click();
    await see(field("Engine")).toHaveValue("postgres");
  });

  test("the editor and the fields follow each other, and errors are marked on their lines", async () => {
    await page.goto("/catalog");
    await page.getByRole("link", { name: "New service" }).click();
    await field("Environment").selectOption("prod");
    await button("Edit YAML").click();
    await see(editor()).toHaveCSS("white-space", "break-spaces");
    await paste(manifest.replace("port: 80", "port: 70000\n  prot: 1"), editor());
    await see(field("Port")).toHaveValue("70000");
    await see(page.getByText('Line 10: There is no field "prot" here.')).toBeVisible();
    await see(page.locator(".cm-lintRange-error").first()).toBeVisible();
    await expectAccessible();
    await button("Remove prot").click();
    await field("Port").fill("80");
    expect(await yamlText()).toBe(manifest);

    await paste(`${manifest}  port: 81\n`, editor());
    await see(page.getByText(/^Line 10: Duplicate key/)).toBeVisible();
    await see(field("Port")).toBeDisabled();
    await page.reload();
    await see(page.getByText(/^Line 10: Duplicate key/)).toBeVisible();
    await button("Back to the form's values").click();
    await see(field("Port")).toHaveValue("80");
  });

  test("what was typed survives a failed submit and a reload, and goes once the pull request is open", async () => {
    const link = "/new?kind=Microservice&spec.image=nginx&spec.port=80";
    await open(link);
    await field("Name").fill("drafted");
    await field("Reason").fill("To try it");
    await page.route("**/api/changes", (route) => route.abort(), { times: 1 });
    await button("Open pull request").click();
    await see(page.getByText("The portal did not answer.")).toBeVisible();
    await page.reload();
    await see(field("Name")).toHaveValue("drafted");
    await see(field("Reason")).toHaveValue("To try it");
    expect(await submittedLines()).toContain("+  name: drafted");
    await open(link);
    await see(field("Name")).toHaveValue("");
  });
});

test("the image field tidies a pasted command, offers tags, fills the port, warns of another and pins the digest", async () => {
  await open("/new");
  await field("Image").fill(` docker pull ${registry}/todo-api:0.9 `);
  await see(page.getByText(/has no tag 0\.9/)).toBeVisible();
  await button("0.3.0").click();
  await see(field("Port")).toHaveValue("8080");
  await field("Port").fill("80");
  await see(page.getByText("The image exposes 8080, not 80.")).toBeVisible();
  await expectAccessible();
  await button("Pin digest").click();
  await see(field("Image")).toHaveValue(/^127\.0\.0\.1:\d+\/platform\/todo-api:0\.3\.0@sha256:[0-9a-f]{64}$/);
  await see(page.getByText("Found in the registry, and pinned.")).toBeVisible();
  await see(field("Port")).toHaveValue("80");
});

test("after a paste and Tab the port is filled in, and typing replaces it", async () => {
  await open("/new");
  await paste(`${registry}/todo-api:0.3.0`, field("Image"));
  await page.keyboard.press("Tab");
  await see(field("Port")).toHaveValue("8080");
  await page.keyboard.type("81");
  await see(field("Port")).toHaveValue("81");
});

test("an image that no registry could have is refused by the form and by the server", async () => {
  await open("/new?name=spaced&spec.port=80");
  await field("Image").fill("My Image:latest");
  await button("Open pull request").click();
  await see(field("Image")).toBeFocused();
  await see(field("Image")).toHaveAccessibleDescription(/has no spaces/);
  const body = JSON.stringify({ action: "create", environment: "dev", resource: parse(await yamlText()) });
  const answer = await fetch(`${sandbox.portal}/api/changes`, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect(await answer.json()).toMatchObject({ status: 422, errors: [{ field: "spec.image" }] });
});

test("on a phone, every screen fits, with text boxes of 16 px and controls of 44 px", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  const found: string[] = [];
  async function measure(screen: string) {
    found.push(...(await tooSmallForPhones(page)).map((each) => `${screen}: ${each}`));
  }
  const spec = { routes: [{ name: "a" }, { name: "b" }], hosts: ["a"], selector: { a: "b" }, values: { a: 1 }, automated: {} };
  await open(`/new?${new URLSearchParams({ kind: "Widget", spec: JSON.stringify(spec) })}`);
  await field("Find a field").fill("r");
  await page.getByRole("listbox").waitFor();
  await measure("every shape");
  await button("Edit YAML").click();
  await editor().waitFor();
  await measure("the editor");
  await open(`/new?name=pocket&spec.image=${registry}/todo-api:0.3.0`);
  await page.getByRole("list", { name: "Checks passed" }).waitFor();
  await measure("a new service");
  await submittedLines();
  await measure("a change");

  const resource = editPage("Microservice", "web").replace("/edit", "");
  for (const path of ["/", "/changes", "/catalog", "/catalog/Database", "/nowhere", editPage("Database", "todo-db"), resource]) {
    await page.goto(path);
    await page.getByRole("heading", { level: 1 }).waitFor();
    await measure(path);
  }
  await openDialog(button("Delete"));
  await measure("a dialog");
  expect(found).toEqual([]);
});
