import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { waitFor } from "@/lib/sandbox/processes";
import { platformConfigFor } from "@/lib/sandbox/seed";
import { digestRule } from "../policy/add-ons/fixtures";
import { service } from "../policy/fixtures";
import {
  button,
  commit,
  expectAccessible,
  field,
  open,
  page,
  registry,
  sandbox,
  see,
  submittedLines,
  withSandboxAndPage,
} from "../support/form-page";
import { yaml } from "../support/gitops";

withSandboxAndPage();

async function tagAsLatest() {
  const [url, admin] = [new URL(sandbox.forge.api).origin, sandbox.accounts["sandbox-admin"]];
  const [manifests, type] = [`${url}/v2/platform/todo-api/manifests`, "application/vnd.oci.image.manifest.v1+json"];
  const headers = { authorization: `Basic ${btoa(`${admin.name}:${admin.token}`)}`, "content-type": type };
  const body = await (await fetch(`${manifests}/0.3.0`, { headers })).text();
  expect((await fetch(`${manifests}/latest`, { method: "PUT", headers, body })).status).toBe(201);
}

test("a Gatekeeper rule that demands digests stops :latest at the image field, and pinning the digest clears it", async () => {
  await tagAsLatest();
  const config = { ...parse(platformConfigFor(["todo"])), policies: ["policies"] };
  await commit({ "slipway.yaml": stringify(config), "policies/digests.yaml": yaml(...digestRule) });
  const resource = { ...service(`${registry}/todo-api:latest`), metadata: { name: "pinned", namespace: "todo-dev" } };
  const body = JSON.stringify({ action: "create", environment: "dev", resource });
  const post = (path: string) => fetch(sandbox.portal + path, { method: "POST", headers: { "content-type": "application/json" }, body });
  await waitFor("the rule to be read", async () => (await post("/api/changes?dryRun=true")).status === 422);
  expect(await (await post("/api/changes")).json()).toMatchObject({ status: 422, errors: [{ field: "spec.image", reason: "Policy" }] });
  expect(await (await fetch(`${sandbox.portal}/new`)).text()).not.toContain("PinnedImages");

  await open("/new?name=pinned&spec.port=8080");
  await field("Image").fill(`${registry}/todo-api:latest`);
  await see(field("Image")).toHaveAccessibleDescription(/Pin the image .*:latest by its digest\. \(Gatekeeper constraint pinned-images/);
  await see(field("Image")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible();
  await button("Pin digest").click();
  await see(page.getByText(/Passes the Microservice schema and the admission policies/)).toBeVisible();
  await see(field("Image")).not.toHaveAttribute("aria-invalid", "true");
  expect(await submittedLines()).toContainEqual(expect.stringMatching(/image: .*todo-api:latest@sha256:/));
});
