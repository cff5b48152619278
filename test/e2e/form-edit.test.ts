import getPort from "get-port";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { platformConfigFor, readPackageFile } from "@/lib/sandbox/seed";
import { startSlipway } from "@/lib/sandbox/slipway-process";
import { openDialog } from "../support/browser";
import {
  button,
  commit,
  editPage,
  expectAccessible,
  field,
  open,
  page,
  registry,
  sandbox,
  see,
  submittedLines,
  withSandboxAndPage,
  yamlText,
} from "../support/form-page";
import { builtCli } from "../support/sandbox";
import { scratch } from "../support/scratch";

withSandboxAndPage();

describe("editing", () => {
  test("an immutable field is locked with its reason, and an old value that is now forbidden blocks nothing else", async () => {
    await open(editPage("Database", "todo-db"));
    await see(field("Engine")).toBeDisabled();
    await see(field("Engine")).toHaveAccessibleDescription(/create a new database instead/);
    await see(button("Open pull request")).toBeDisabled();

    await commit({ "crds/database.yaml": readPackageFile("crd/examples/database-crd.yaml").replace("^[a-z][a-z0-9_]*$", "^app_[a-z]+$") });
    await see(page.getByText(/This may stay as it is/).first()).toBeVisible();
    await field("Size").selectOption("large");
    await see(page.getByRole("region", { name: "Diff" })).toContainText("size: large");
    await see(page.getByRole("region", { name: "Pull request" })).toContainText(/users\[0\]\.name: This may stay as it is/);
    await expectAccessible();
    expect(await submittedLines()).toContain("+  size: large");
    const pull = `${sandbox.forge.api}/repos/${sandbox.forge.repository}/pulls/${page.url().split("/").at(-1)}`;
    expect((await (await fetch(pull)).json()).body).toContain("This may stay as it is");
  });

  test("when Git changed the same field meanwhile, both values are shown and nothing typed is lost", async () => {
    await open(editPage("Microservice", "web"));
    const path = "apps/web/overlays/dev/microservice.yaml";
    const patch = await (await fetch(`${sandbox.forge.api}/repos/${sandbox.forge.repository}/raw/${path}`)).text();
    await commit({ [path]: patch.replace("web:0.2.0", "web:theirs") });
    const detail = `${sandbox.portal}/api${editPage("Microservice", "web").replace("/edit", "")}`;
    await expect.poll(async () => (await (await fetch(detail)).json()).declared.resource.spec.image).toContain("theirs");

    await field("Image").fill("nginx:mine");
    await field("Reason").fill("Mine is newer");
    await button("Open pull request").click();
    await see(page.getByRole("radio", { name: /Now in Git.*web:theirs/ })).toBeVisible();
    await see(page.getByRole("radio", { name: /Yours.*nginx:mine/ })).toBeChecked();
    await page.getByRole("radio", { name: /Yours.*nginx:mine/ }).press("ArrowDown");
    await see(page.getByRole("radio", { name: /Now in Git.*web:theirs/ })).toBeChecked();
    await page.keyboard.press("ArrowUp");
    await expectAccessible();
    await button("Continue with these values").click();
    await see(page.getByRole("region", { name: "Diff" })).toContainText("web:theirs");
    await see(field("Reason")).toHaveValue("Mine is newer");
    expect(await submittedLines()).toEqual([`-  image: ${registry}/web:theirs`, "+  image: nginx:mine"]);
  });

  test("a change that is already open is linked, and one click replaces it, from the form or from a dialog", async () => {
    const edit = editPage("Microservice", "todo-api");
    await open(edit);
    await field("Image").fill("nginx:first");
    expect(await submittedLines()).toContain("+  image: nginx:first");

    await open(edit);
    await field("Image").fill("nginx:second");
    await button("Open pull request").click();
    expect(await submittedLines("Replace it with mine")).toContain("+  image: nginx:second");

    await page.goto(edit.replace("/edit", ""));
    await openDialog(button("Delete"));
    await field("Type todo-api to confirm").fill("todo-api");
    await button("Open pull request").click();
    await see(button("Replace it with mine")).toBeVisible();
    await field("Type todo-api to confirm").clear();
    await see(button("Replace it with mine")).toHaveCount(0);
    await field("Type todo-api to confirm").fill("todo-api");
    expect(await submittedLines("Replace it with mine")).toContain("-kind: Microservice");
  });
});

test("a field added to the CRD in Git appears in an open form, and what was typed stays", async () => {
  await open("/new?kind=Microservice");
  await field("Name").fill("typed");
  const crd = parse(readPackageFile("crd/microservice.yaml"));
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.replicas = { type: "integer", maximum: 5 };
  await page.evaluate(() => Object.assign(window, { notReloaded: true }));
  await commit({ "crds/microservice.yaml": stringify(crd) });
  await button("Set Replicas").click();
  await field("Replicas").fill("6");
  await see(field("Replicas")).toHaveAccessibleDescription(/5 or less/);
  await see(field("Name")).toHaveValue("typed");
  expect(await page.evaluate(() => "notReloaded" in window)).toBe(true);
});

test("where the browser has no clipboard, or refuses it, the button says that it could not copy", async () => {
  await open("/new");
  for (const absent of [true, false]) {
    await page.evaluate((absent) => {
      const refusing = { writeText: () => Promise.reject(new DOMException("Denied", "NotAllowedError")) };
      Object.defineProperty(navigator, "clipboard", { value: absent ? undefined : refusing, configurable: true });
    }, absent);
    await button("Copy YAML").click();
    await button("Could not copy YAML").blur();
  }
  await see(button("Copy YAML")).toBeVisible();
});

test("when the chosen environment is withdrawn, the form says where the change now goes", async () => {
  await open("/new?environment=prod&name=typed");
  const config = parse(platformConfigFor(["todo"]));
  await commit({ "slipway.yaml": stringify({ ...config, environments: config.environments.slice(0, 1) }) });
  await see(page.getByText("You cannot propose in prod just now, so this goes to dev.")).toBeVisible();
  await commit({ "slipway.yaml": stringify(config) });
  await see(field("Environment")).toHaveValue("prod");
  await see(field("Name")).toHaveValue("typed");
});

test("a policy in Git is judged at its field, and a namespace that does not exist is only warned of", async () => {
  const config = parse(platformConfigFor(["todo", "unborn"]));
  await commit({
    "slipway.yaml": stringify({ ...config, policies: ["policies"] }),
    "policies/images.yaml": readPackageFile("crd/policies/images.yaml"),
  });
  await open("/new?name=guarded&namespace=unborn-dev&spec.image=nginx&spec.port=80");
  await see(field("Image")).toHaveAccessibleDescription(/from a trusted registry/);
  await field("Image").fill("registry.example.com/web:1");
  await see(field("Namespace")).toHaveAccessibleDescription(/does not exist in dev/);
  await see(page.getByRole("list", { name: "Checks passed" })).toBeVisible();
});

test("with no cluster and no repository, the form still validates and gives YAML", async () => {
  const [directory, port] = [scratch({ kubeconfig: "" }), await getPort({ host: "127.0.0.1" })];
  const variables = { KUBECONFIG: `${directory}/kubeconfig`, SLIPWAY_CACHE_DIR: directory };
  const portal = await startSlipway({ command: "serve", port, variables, logFile: `${directory}/log`, cli: [builtCli] });
  onTestFinished(() => portal.stop());
  await open(`http://127.0.0.1:${port}/new?name=web&spec.image=nginx`);
  await field("Namespace").fill("todo");
  await field("Port").fill("65536");
  await see(field("Port")).toHaveAccessibleDescription(/^Must be 65535 or less\./);
  await field("Port").fill("80");
  await see(button("Open pull request")).toBeDisabled();
  await expectAccessible();
  expect(parse(await yamlText())).toMatchObject({ metadata: { name: "web", namespace: "todo" }, spec: { image: "nginx", port: 80 } });
});
