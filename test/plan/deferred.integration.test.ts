import { describe, expect, test } from "vitest";
import { builtInCrd } from "@/lib/config/built-in-crd";
import type { ChangeRequest } from "@/lib/model/change-request";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { planChange } from "@/lib/plan/plan";
import { resolveRequests } from "@/lib/plan/resolve/resolve";
import { readConfig } from "@/lib/render/definitions";
import { OwnRepository } from "@/lib/render/own-repository";
import { IndexedRepository } from "@/lib/render/repository";
import { createWorkspace } from "@/lib/render/workspace";
import { bareRepository, type FileChanges } from "@/test/support/git-repository";
import { at, config, create, image, plain, promote, release, rollback, service, yaml } from "@/test/support/gitops";
import { scratch } from "@/test/support/scratch";

const app = (home: string, resource = service(home), settings: object = {}) => ({
  [`apps/${home}/base/kustomization.yaml`]: yaml({ resources: ["service.yaml"] }),
  [`apps/${home}/base/service.yaml`]: yaml(resource),
  [`apps/${home}/dev/kustomization.yaml`]: yaml({ resources: ["../base"] }),
  [`apps/${home}/prod/kustomization.yaml`]: yaml({ resources: ["../base"], ...settings }),
});
const apps = { "slipway.yaml": config({ dev: "apps/*/dev", prod: "apps/*/prod" }), ...app("api"), ...app("web") };

/** Plans as the command line does, after those commits. */
async function planned(request: ChangeRequest, ...commits: FileChanges[]) {
  const remote = await bareRepository(scratch());
  for (const files of commits) await remote.commit(files);
  const repository = new IndexedRepository(createWorkspace(new OwnRepository(remote.gitDir), scratch(), []), { lazy: true });
  const reading = await readConfig(await repository.objects.treeAt(remote.head()));
  const source = { repository, commit: remote.head(), config: reading.config!, kinds: [kindSchemaOfCrd(builtInCrd())] };
  const plan = await planChange(await resolveRequests(source, [request]));
  const result = { ...plan, ...plan.items[0] };
  const units = repository.latest!.environments.flatMap(({ roots }) => [...roots.values()].flatMap((root) => root.units));
  return { ...result, built: units.filter(({ unbuilt }) => !unbuilt).map(({ path }) => path) };
}

test("one plan builds only the directory that can hold its target, and still spares the shared base", async () => {
  const { built, edits } = await planned(release(), apps);
  expect(built).toEqual(["apps/api/prod"]);
  expect(edits.map(({ path }) => path)).toEqual(["apps/api/prod/api-patch.yaml", "apps/api/prod/kustomization.yaml"]);
});

test("a name with a variable makes a plan build its directory only if it is of the target's kind", async () => {
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "${TEAM}" } };
  const { built } = await planned(release(), { ...apps, ...app("accounts", account), ...app("other", service("${TEAM}")) });
  expect(built).toEqual(["apps/api/prod", "apps/other/prod"]);
});

describe("a name is known to be taken when another directory makes it with", () => {
  const target = { kind: "Microservice" };
  const renaming = yaml([{ op: "replace", path: "/metadata/name", value: "shop-cart" }]);
  const transformer = { apiVersion: "builtin", kind: "PrefixTransformer", metadata: { name: "shop" }, prefix: "shop-" };
  const source = { ...target, fieldPath: "metadata.labels.title" };
  test.each([
    ["a prefix", { namePrefix: "shop-" }],
    ["an operation", { patches: [{ target, patch: renaming }] }],
    ["a merge", { patches: [{ target, patch: yaml(service("shop-cart")), options: { allowNameChange: true } }] }],
    ["a replacement", { replacements: [{ source, targets: [{ select: target, fieldPaths: ["metadata.name"] }] }] }],
    ["a transformer", { transformers: [yaml({ ...transformer, fieldSpecs: [{ path: "metadata/name" }] })] }],
  ])("%s", async (_how, settings) => {
    const files = { ...apps, ...app("other", service("cart", { labels: { title: "shop-cart" } }), settings) };
    await expect(planned(create(service("shop-cart")), files)).rejects.toMatchObject({ code: "name-taken" });
  });
});

test("a second declaration in another directory is still noticed", async () => {
  await expect(planned(release(), { ...apps, ...app("other", service()) })).rejects.toThrow(/declared more than once/);
});

test("a resource of another API group that is declared twice beside the target is noticed", async () => {
  const settings = yaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } });
  await expect(planned(release(), plain({ "prod/a.yaml": settings, "prod/b.yaml": settings }))).rejects.toThrow(/a\.yaml and prod\/b/);
});

test("a promotion finds a counterpart of another name in the same directory", async () => {
  const files = { ...apps, ...app("shop", service("cart"), { nameSuffix: "-live" }) };
  expect((await planned(promote(at("cart")), files)).target.name).toBe("cart-live");
});

test("a rollback finds the resource in the directory that it had then", async () => {
  const moved = Object.fromEntries(Object.keys(app("old")).map((file) => [file, null]));
  const then = { ...apps, ...app("old", service("cart", { tag: "0.1" })) };
  const { after } = await planned(rollback("HEAD~1", at("cart")), then, { ...moved, ...app("cart") });
  expect(after?.spec?.image).toBe(image("0.1", "cart"));
});
