import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { microservice } from "../operator/support";
import { openDialog } from "../support/browser";
import { slipway } from "../support/cli";
import { microserviceCrd, namespace } from "../support/control-plane";
import {
  button,
  commit,
  expectAccessible,
  field,
  open,
  page,
  paste,
  sandbox,
  see,
  submittedLines,
  withSandboxAndPage,
} from "../support/form-page";
import { scratch } from "../support/scratch";

withSandboxAndPage();

const filledIn = (name: string, more = "") => `/new?name=${name}&spec.image=nginx:1.27&spec.port=80${more}`;
const pulls = async () => sandbox.gitea.request("GET", `/repos/${sandbox.forge.repository}/pulls?state=open`);

async function post(change: object, query = "?dryRun=true") {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(change) };
  return (await fetch(`${sandbox.portal}/api/changes${query}`, request)).json();
}
const creation = (name: string, spec = {}, environment = "dev") => ({
  action: "create",
  environment,
  resource: microservice(name, spec, `todo-${environment}`),
});

test("the form opens on a name, an image and a port, and a message moves no field while typing", async () => {
  await open("/new");
  const labels = page.locator("form label:visible");
  await see(labels).toHaveText(["Environment", "Namespace", "Name", "Owner", "prod", "Image", "Port", "Reason"]);
  const top = () => button("Variables").evaluate((element) => element.getBoundingClientRect().top + scrollY);
  for (const [label, text] of [
    ["Port", "65536"],
    ["Name", "Not A Name"],
    ["Image", "My Image:latest"],
  ]) {
    await field(label).focus();
    const before = await top();
    await field(label).pressSequentially(text);
    await see(field(label)).toHaveAttribute("aria-invalid", "true");
    expect(await top()).toBe(before);
  }
});

test("an owner ships a service with a variable, a secret, a size and a host, and it recovers when its Secret appears", async () => {
  const sealed = {
    apiVersion: "bitnami.com/v1alpha1",
    kind: "SealedSecret",
    metadata: { name: "orders-db" },
    spec: { encryptedData: { password: "AgB" } },
  };
  const kustomization = {
    apiVersion: "kustomize.config.k8s.io/v1beta1",
    kind: "Kustomization",
    namespace: "todo-dev",
    resources: ["secret.yaml"],
  };
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await sandbox.cluster.apply({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "sealedsecrets.bitnami.com" },
    spec: {
      group: "bitnami.com",
      scope: "Namespaced",
      names: { plural: "sealedsecrets", kind: "SealedSecret" },
      versions: [{ name: "v1alpha1", served: true, storage: true, schema }],
    },
  });
  await commit({
    "apps/keys/overlays/dev/kustomization.yaml": stringify(kustomization),
    "apps/keys/overlays/dev/secret.yaml": stringify(sealed),
  });
  await expect
    .poll(async () => (await fetch(`${sandbox.portal}/catalog/service-options?environment=dev&namespace=todo-dev&withSecrets=true`)).text())
    .toContain("orders-db");

  await open(filledIn("orders"));
  await button("Variables").click();
  await paste("# Local\r\nVERSION=1.10\r\nexport CACHE='$(HOME)/cache'\r\nAPI_TOKEN=made-up\r\n", field("Paste a .env file"));
  await see(field("Variable 3 value")).toHaveAccessibleDescription(/looks like a credential/);
  await button("Remove Variable 3").click();
  await button("Secret variables").click();
  await field("Add from a Secret in Git").selectOption({ label: "orders-db: password" });
  await button("Set Size").click();
  await see(page.getByText("2 replicas, each with 250m CPU and 512Mi memory (at most 1Gi)")).toBeVisible();
  await field("Size").selectOption("medium");
  await button("Set Host").click();
  await field("Host").fill("orders.example.org");
  await see(field("Host")).toHaveAccessibleDescription(/Use a name that ends in \.apps\.example\.com/);
  await field("Host").fill("orders.apps.example.com");
  await page.getByRole("group", { name: "What it becomes" }).getByText("Deployment", { exact: true }).click();
  await see(page.getByRole("region", { name: "Deployment orders in dev" })).toContainText("$$(HOME)/cache");
  await expectAccessible();

  expect(await submittedLines()).toEqual(expect.arrayContaining(['+    VERSION: "1.10"', "+      name: orders-db", "+  size: medium"]));
  const [pull] = await pulls();
  expect(pull.body).toContain("<summary>Deployment, Service, PodDisruptionBudget, Ingress</summary>");
  await sandbox.merge(pull.number, "squash", { deleteBranch: true });
  await see(page.getByRole("status", { name: "Stage" })).toHaveText("Failed");
  await see(page.getByText(/secret "?orders-db"? (does not exist|not found)/i).first()).toBeVisible();
  await sandbox.cluster.apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "orders-db", namespace: "todo-dev" },
    stringData: { password: "made-up" },
  });
  await see(page.getByRole("status", { name: "Stage" })).toHaveText("Ready");
  await page.getByRole("link", { name: "Go to orders" }).click();
  await see(page.getByRole("link", { name: /orders\.apps\.example\.com/ })).toHaveAttribute("href", "https://orders.apps.example.com");
});

test("a host is refused where another service has it, and is not copied to the next environment", async () => {
  await open(filledIn("rival", "&spec.host=orders.apps.example.com"));
  await see(field("Host")).toHaveAccessibleDescription(/Microservice orders already has this host/);
  await field("Host").fill("rival.apps.example.com");
  await page.getByRole("checkbox", { name: "prod" }).check();
  await see(page.getByText(/The host is only for dev/)).toBeVisible();
  await see(page.getByRole("group", { name: "What it becomes" })).toContainText("Service rival in prod");
  await see(page.locator("summary", { hasText: "Ingress" })).toHaveText(["Ingress rival in dev"]);
  const items = ["dev", "prod"].map((environment) => creation("twin", { host: "twin.apps.example.com" }, environment));
  expect(await post({ action: "batch", items })).toMatchObject({ errors: [{ field: "spec.host", reason: "HostTaken" }] });

  await page.goto("/resources/dev/Microservice.platform.example.io/todo-dev/orders");
  await openDialog(button("Promote to prod"));
  await see(page.getByText(/Its host, orders\.apps\.example\.com, is not copied/)).toBeVisible();
  await page.getByRole("link", { name: "Create it in prod" }).click();
  await see(field("Size")).toHaveValue("medium");
  await see(button("Set Host")).toBeVisible();
});

test("a promotion carries only the image, and names the variables that its target lacks", async () => {
  const created = await post(creation("orders", { image: "nginx:1.26", env: { VERSION: "1" } }, "prod"), "");
  await sandbox.merge(created.id, "squash", { deleteBranch: true });
  const target = { group: "platform.example.io", kind: "Microservice", namespace: "todo-dev", name: "orders" };
  await expect
    .poll(() => post({ action: "promote", from: "dev", environment: "prod", target }))
    .toMatchObject({
      fields: [{ path: ["spec", "image"] }],
      warnings: expect.arrayContaining([expect.stringContaining("orders in prod lacks CACHE, PASSWORD,")]),
    });
});

test("a restricted namespace is reported before a pull request opens, until the platform team mends its settings", async () => {
  await sandbox.cluster.apply(namespace("todo-prod", { "pod-security.kubernetes.io/enforce": "restricted" }));
  await open(filledIn("strict", "&environment=prod"));
  await see(page.getByRole("alert").filter({ hasText: "to fix" })).toContainText(
    /level "restricted"\. Only the platform team can mend this/,
  );
  expect(await post(creation("strict", {}, "prod"), "")).toMatchObject({ status: 422 });
  expect(await pulls()).toEqual([]);

  const securityContext = { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  appendFileSync(
    join(sandbox.directory, "cluster/operator-settings.yaml"),
    stringify({ namespaces: [{ match: ["*-prod"], securityContext }] }),
  );
  await see(page.getByRole("group", { name: "What it becomes" })).toBeVisible();
  await sandbox.cluster.apply(microservice("strict", {}, "todo-prod"));
  const path = "/apis/platform.example.io/v1alpha1/namespaces/todo-prod/microservices/strict";
  await expect.poll(async () => (await sandbox.cluster.request("GET", path)).status.phase).toBe("Ready");
});

test("a full quota and a LimitRange are reported before a pull request opens", async () => {
  const [metadata, at] = [{ name: "team", namespace: "todo-dev" }, "/api/v1/namespaces/todo-dev"];
  const { items } = await sandbox.cluster.request("GET", `${at}/pods`);
  await sandbox.cluster.apply({ apiVersion: "v1", kind: "ResourceQuota", metadata, spec: { hard: { pods: `${items.length}` } } });
  await expect.poll(async () => (await sandbox.cluster.request("GET", `${at}/resourcequotas/team`)).status.used).toBeDefined();
  await open(filledIn("extra", "&spec.size=small"));
  await see(field("Size")).toHaveAccessibleDescription(/ResourceQuota team leaves this service 0 of its \d+ pods.* another size/);
  const target = { group: "platform.example.io", kind: "Microservice", namespace: "todo-dev", name: "orders" };
  const update = (patch: object) => ({ action: "update", environment: "dev", target, patch });
  expect(await post(update({ spec: { image: "nginx:1.28" } }), "")).toMatchObject({
    status: 422,
    detail: expect.stringContaining("beside the old ones"),
  });
  expect(await post(update({ spec: { host: null } }))).toHaveProperty("patch");
  await sandbox.cluster.request("DELETE", `${at}/resourcequotas/team`);

  await sandbox.cluster.apply({
    apiVersion: "v1",
    kind: "LimitRange",
    metadata,
    spec: { limits: [{ type: "Container", max: { memory: "1Gi" } }] },
  });
  expect(await post(creation("extra", { size: "large" }), "")).toMatchObject({ errors: [{ field: "spec.size", reason: "LimitRange" }] });
  expect(await pulls()).toEqual([]);
});

test("against a cluster with release 1's CRD, the form offers only image and port, and doctor says how to upgrade", async () => {
  sandbox.pauseSyncer();
  const older = structuredClone(microserviceCrd);
  const { spec } = older.spec.versions[0].schema.openAPIV3Schema.properties;
  spec.properties = { image: spec.properties.image, port: spec.properties.port };
  await sandbox.cluster.request("PATCH", await sandbox.cluster.pathOf(older), { spec: { versions: older.spec.versions } });
  await expect
    .poll(() => post(creation("newer", { size: "small" })))
    .toMatchObject({ detail: expect.stringContaining("older Microservice CRD") });
  await open("/new");
  await see(button("Labels")).toBeVisible();
  await see(page.getByRole("button", { name: /variables|Size|Host|Health/i })).toHaveCount(0);

  const cwd = scratch({ "slipway.yaml": "environments: [{name: dev, path: dev}]", kubeconfig: readFileSync(sandbox.kubeconfig!, "utf8") });
  const { stdout } = await slipway(["doctor"], { cwd, env: { KUBECONFIG: join(cwd, "kubeconfig") } });
  expect(stdout).toMatch(/cannot have env, secretEnv, size, healthPath, host\. Apply \S+microservice\.yaml/);
});
