import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { imageReportSchema } from "@/lib/registry/api-schemas";
import { createRegistries } from "@/lib/registry/registries";
import { pushSampleImages, registryOf } from "@/lib/sandbox/sample-images";
import { startOwnGitea, type TestGitea } from "../support/gitea";
import { scratch } from "../support/scratch";

let gitea: TestGitea;
beforeAll(async () => {
  // It has its own, because a test makes the organization private.
  gitea = await startOwnGitea();
  // The first repository also creates the organization that owns the images.
  await gitea.createRepository("images", {});
  await pushSampleImages(gitea);
});
afterAll(() => gitea?.stop());

function inspect(reference: string, variables = {}) {
  const settings = readRegistrySettings({ SLIPWAY_REGISTRIES: gitea.url, ...variables });
  return createRegistries(settings, pino({ level: "silent" }), { timeoutMs: 60_000 }).inspect(reference);
}

test("a pasted pull command is found, with its tags, ports and a digest that the registry knows", async () => {
  const report = imageReportSchema.parse(await inspect(` docker pull ${registryOf(gitea)}/todo-api:0.2.0\n`));
  expect(report).toMatchObject({
    state: "found",
    reference: `${registryOf(gitea)}/todo-api:0.2.0`,
    ports: [{ port: 8080, protocol: "TCP" }],
    moreTags: false,
  });
  expect(report.tags.slice(0, 3)).toEqual(["0.3.0", "0.2.0", "0.1.0"]);
  expect(await inspect(`${registryOf(gitea)}/todo-api:gone@${report.digest}`)).toMatchObject({ state: "found", digest: report.digest });
  expect((await inspect(`${registryOf(gitea)}/todo-api:0.1.0`)).digest).not.toBe(report.digest);
});

test("a missing tag, digest or repository is missing, and the tags that exist are offered", async () => {
  expect(await inspect(`${registryOf(gitea)}/web`)).toMatchObject({
    state: "missing",
    why: expect.stringContaining("no tag latest"),
    tags: expect.arrayContaining(["0.1.0"]),
  });
  expect(await inspect(`${registryOf(gitea)}/web@sha256:${"0".repeat(64)}`)).toMatchObject({ state: "missing" });
  expect(await inspect(`${registryOf(gitea)}/absent:1`)).toMatchObject({ state: "missing", tags: [] });
});

test("a private image is unchecked without credentials, and found with them", async () => {
  await gitea.request("PATCH", "/orgs/platform", { visibility: "private" });
  const image = `${registryOf(gitea)}/web:0.1.0`;
  const auths = { [gitea.url]: { auth: btoa(`${gitea.admin.name}:${gitea.admin.token}`) } };
  expect(await inspect(image)).toMatchObject({ state: "unchecked", why: expect.stringContaining("private") });
  const SLIPWAY_REGISTRY_AUTH_FILE = join(scratch({ "config.json": JSON.stringify({ auths }) }), "config.json");
  expect(await inspect(image, { SLIPWAY_REGISTRY_AUTH_FILE })).toMatchObject({ state: "found", ports: [{ port: 80 }] });
});
