import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Declarations, Declared } from "@/lib/render/contract";
import { manyServices } from "@/test/support/git-repository";
import { at, config, crdOf, gitops, image, overlays, patchOf, plain, ref, release, service, yaml } from "@/test/support/gitops";
import { scratch } from "@/test/support/scratch";

const nameOf = ({ environment, resource }: Declared) => `${environment} ${resource.metadata.name}`;
const listed = (declarations: Declarations) => [...declarations.all()].sort((one, other) => nameOf(one).localeCompare(nameOf(other)));

function deltasOf(declarations: Declarations) {
  const deltas: { upserts: string[]; removals: string[] }[] = [];
  declarations.subscribe(({ upserts, removals }) => {
    if (upserts.length + removals.length > 0) deltas.push({ upserts: upserts.map(nameOf).sort(), removals: removals.map(nameOf).sort() });
  });
  return deltas;
}

/** Puts a script before kustomize that notes each call, and dies as if killed while `failing` is set. */
function watchKustomize() {
  const directory = scratch({ calls: "", failing: "" });
  const script = `#!/bin/sh\n[ "$1" = build ] && echo >> ${directory}/calls\n[ -s ${directory}/failing ] && kill -9 $$\nPATH='${process.env.PATH}' exec kustomize "$@"\n`;
  writeFileSync(join(directory, "kustomize"), script, { mode: 0o755 });
  vi.stubEnv("PATH", directory + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  return {
    calls: () => readFileSync(join(directory, "calls")).length,
    fail: (isFailing: boolean) => writeFileSync(join(directory, "failing"), isFailing ? "yes" : ""),
  };
}

describe("the index", () => {
  test("holds the offered kinds as rendered, with their files and a lineage across environments", async () => {
    const map = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "api" } };
    const { declarations, repository } = await gitops(
      overlays({ namePrefix: "prod-", namespace: "live" }, { "base/web.yaml": yaml(map, service("web")) }),
    );
    expect(listed(declarations).map(nameOf)).toEqual(["dev api", "dev web", "prod prod-api", "prod prod-web"]);
    const [dev, prod] = [declarations.get("dev", ref("web"))!, declarations.get("prod", ref("prod-web", "live"))!];
    expect(prod).toMatchObject({ file: "base/web.yaml", root: "overlays/prod", lineage: dev.lineage });
    expect(dev.lineage).not.toBe(declarations.get("dev", ref())!.lineage);
    expect(declarations.counterpart(dev, "prod")).toBe(prod);
    expect(declarations.state()).toEqual({ commit: repository.head(), failures: [] });
  });

  test("tells two teams' namesakes apart", async () => {
    const of = (...namespaces: string[]) => yaml(...namespaces.map((namespace) => service("api", { namespace })));
    const { declarations } = await gitops(plain({ "dev/api.yaml": of("shop-dev", "todo-dev"), "prod/api.yaml": of("todo-prod") }));
    const lineage = (environment: string, namespace: string) => declarations.get(environment, ref("api", namespace))!.lineage;
    expect(lineage("prod", "todo-prod")).toBe(lineage("dev", "todo-dev"));
    expect(lineage("prod", "todo-prod")).not.toBe(lineage("dev", "shop-dev"));
    expect(declarations.counterpart(declarations.get("dev", ref("api", "shop-dev"))!, "prod")).toBeUndefined();
  });

  test("gives a resource without a namespace its environment's only one", async () => {
    const files = {
      "slipway.yaml": config({ prod: { path: "prod", namespaces: ["todo"] } }),
      "prod/api.yaml": yaml(service("api", { namespace: undefined })),
    };
    const { declarations, apply } = await gitops(files);
    expect(declarations.get("prod", ref())!.resource).toEqual(service());
    expect((await apply(release())).lines).toHaveLength(2);
  });

  test("announces only what a commit changed, and ends up as a fresh index would", async () => {
    const { declarations, commit, start, repository } = await gitops(overlays());
    const deltas = deltasOf(declarations);
    await commit({ "README.md": "Hello\n", "base/web.yaml": `# a comment\n${yaml(service("web"))}` });
    await commit({ "base/api.yaml": yaml(service("api", { tag: "2" })) });
    await commit({ "overlays/prod/kustomization.yaml": yaml({ resources: ["new.yaml", "../../base/api.yaml"] }) });
    expect(declarations.state().failures).toMatchObject([
      { environment: "prod", root: "overlays/prod", message: expect.stringContaining("new.yaml, which does not exist") },
    ]);
    await commit({ "overlays/prod/new.yaml": yaml(service("new")) });
    await commit({ "slipway.yaml": config({ prod: "overlays/prod" }) });
    expect(deltas).toEqual([
      { upserts: ["dev api", "prod api"], removals: [] },
      { upserts: [], removals: ["prod api", "prod web"] },
      { upserts: ["prod api", "prod new"], removals: [] },
      { upserts: [], removals: ["dev api", "dev web"] },
    ]);
    const fresh = start();
    await fresh.follow(repository.head());
    expect(listed(declarations)).toEqual(listed(fresh));
  });

  test("keeps an identity that was declared twice when either copy goes", async () => {
    const { declarations, commit } = await gitops(plain({ "prod/copy.yaml": yaml(service("api", { tag: "2" })) }));
    await commit({ "prod/api.yaml": null });
    expect(declarations.get("prod", ref())!.file).toBe("prod/copy.yaml");
  });

  test("builds many directories in few calls, then only what a commit or a plan touches", async () => {
    const kustomize = watchKustomize();
    const { declarations, commit, plan } = await gitops(manyServices(60));
    expect(listed(declarations)).toHaveLength(60);
    expect(declarations.get("dev", ref("service-59", "team-59-dev"))).toMatchObject({
      root: "apps/service-59/overlays/dev",
      file: "apps/service-59/base/service.yaml",
    });
    expect(kustomize.calls()).toBe(2);
    const { edits } = await plan(release("2", at("service-7", "team-7-dev"), "dev"));
    expect(kustomize.calls()).toBe(4);
    const deltas = deltasOf(declarations);
    await commit({ [edits[0]!.path]: edits[0]!.content, "apps/service-8": null });
    expect(deltas).toEqual([{ upserts: ["dev service-7"], removals: ["dev service-8"] }]);
    expect(kustomize.calls()).toBe(4);
  });

  test("loses only the directory that does not build, and plans for the others", async () => {
    const broken = yaml({ resources: ["../../base"], patches: [{ patch: yaml(patchOf("nobody", { port: 1 })) }] });
    const { declarations, plan, refusal } = await gitops({ ...manyServices(8), "apps/service-3/overlays/dev/kustomization.yaml": broken });
    expect(listed(declarations)).toHaveLength(7);
    expect(declarations.state().failures.map(({ root }) => root)).toEqual(["apps/service-3/overlays/dev"]);
    expect((await plan(release("2", at("service-4", "team-4-dev"), "dev"))).edits).toHaveLength(1);
    expect((await refusal(release("2", at("service-3", "team-3-dev"), "dev"))).text).toContain("does not build");
  });

  test("tries again what failed for a passing reason", async () => {
    const kustomize = watchKustomize();
    kustomize.fail(true);
    const { declarations, repository, refusal } = await gitops(overlays());
    expect((await refusal(release())).code).toBe("unavailable");
    kustomize.fail(false);
    await declarations.follow(repository.head());
    expect([listed(declarations).length, declarations.state().failures]).toEqual([4, []]);
  });

  test("has its definitions first, shows progress, and skips to the latest of several commits", async () => {
    const { repository, start } = await gitops(plain());
    const commits = [repository.head(), await repository.commit({ "prod/web.yaml": yaml(service("web")) })];
    const declarations = start();
    const seen: unknown[] = [];
    declarations.subscribe(() =>
      seen.push([declarations.definitions()!.commit, declarations.state().commit, declarations.state().progress?.total]),
    );
    await Promise.all(commits.map((commit) => declarations.follow(commit)));
    expect([seen[0], seen[1], seen.at(-1)]).toEqual([
      [commits[1], undefined, undefined],
      [commits[1], undefined, 2],
      [commits[1], commits[1], undefined],
    ]);
  });

  test("reads on after its repository was deleted and fetched anew", async () => {
    const { repository, commit, declarations } = await gitops(plain());
    const copy = scratch();
    cpSync(repository.gitDir, copy, { recursive: true });
    rmSync(repository.gitDir, { recursive: true });
    cpSync(copy, repository.gitDir, { recursive: true });
    await commit({ "prod/web.yaml": yaml(service("web")) });
    expect(declarations.get("prod", ref("web"))).toBeDefined();
  });
});

describe("the definitions", () => {
  test("hold the CRDs and policies of their folders, whatever else is there", async () => {
    const policy = { apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingAdmissionPolicy", metadata: { name: "images" } };
    const folders = {
      "crds/deep/queue.yml": yaml(policy, crdOf("Queue")),
      "crds/template.yaml": "{{ if }}\n- [",
      "rules/policy.json": JSON.stringify(policy),
    };
    const { declarations, commit } = await gitops(
      plain({ ...folders, "slipway.yaml": config({ prod: "prod" }, { crds: ["crds"], policies: ["rules"] }) }),
    );
    const { crds, policyDocuments, config: first } = declarations.definitions()!;
    expect([crds, policyDocuments]).toEqual([[crdOf("Queue")], [policy]]);
    expect(declarations.definitions()!.problems).toEqual([]);
    await commit({ "README.md": "Hello\n" });
    expect(declarations.definitions()!.crds[0]).toBe(crds[0]);
    expect(declarations.definitions()!.config).toBe(first);
  });

  test.each([
    ["has a mistake", "environments: []\n"],
    ["has an alias without an anchor", "environments: [{ name: dev, path: dev, namespaces: *-dev }]\n"],
    ["is removed", null],
  ])("keep the last good slipway.yaml when it %s, also after a restart", async (_how, text) => {
    const { declarations, commit, start } = await gitops(plain());
    await commit({ "slipway.yaml": "oops: [\n" });
    const head = await commit({ "slipway.yaml": text, "prod/web.yaml": yaml(service("web")) });
    const restarted = start();
    await restarted.follow(head);
    for (const each of [declarations, restarted]) {
      expect(each.definitions()).toMatchObject({
        configError: expect.stringContaining("slipway.yaml"),
        config: { environments: [{ name: "dev" }, { name: "prod" }] },
      });
      expect(each.get("prod", ref("web"))).toBeDefined();
    }
  });

  test("come from a local file where one is named", async () => {
    const { declarations } = await gitops(plain(), { configFile: join(scratch({ "own.yaml": config({ live: "prod" }) }), "own.yaml") });
    expect(listed(declarations).map(nameOf)).toEqual(["live api"]);
  });
});

describe("a resource's history", () => {
  const summary = (revisions: Awaited<ReturnType<Declarations["history"]>>) =>
    revisions.map(({ subject, resource }) => [subject, resource?.spec!.image]);

  test("has the commits that changed how it renders, in any layer", async () => {
    const { declarations, commit, repository } = await gitops(overlays());
    const first = repository.head();
    const patched = (tag: string) => ({ "overlays/prod/pin.yaml": yaml(patchOf("api", { image: image(tag) })) });
    const based = await commit({ "base/api.yaml": yaml(service("api", { tag: "2" })) }, "In the base");
    await commit({ "base/web.yaml": yaml(service("web", { tag: "2" })) }, "A neighbour");
    await commit({ "overlays/prod/kustomization.yaml": yaml({ resources: ["../../base"], patches: [{ path: "pin.yaml" }] }) }, "Broken");
    expect(summary(await declarations.history("prod", ref(), { since: based }))).toEqual([]);
    await commit(patched("3"), "Mended");
    await commit({ "base/api.yaml": yaml(service("api", { tag: "4" })) }, "Overridden");
    expect(summary(await declarations.history("prod", ref()))).toEqual([
      ["Mended", image("3")],
      ["In the base", image("2")],
      ["Start", image("1.0.0")],
    ]);
    expect(await declarations.history("prod", ref(), { since: based })).toMatchObject([
      { subject: "Mended", author: "owner", at: expect.stringMatching(/^2023-/) },
    ]);
    expect(await declarations.history("prod", ref(), { limit: 1 })).toHaveLength(1);
    expect((await declarations.find("prod", ref(), first))!.resource).toEqual(service());
  });

  test.each([
    ["one directory", "apps", true],
    ["a directory per resource", "apps/*", false],
  ])("in %s follows a move, and shows a removal", async (_layout, path, recurse) => {
    const { declarations, commit } = await gitops({
      "slipway.yaml": config({ prod: { path, recurse } }),
      "apps/old/api.yaml": yaml(service()),
    });
    const beforeMove = await commit({ "apps/old/api.yaml": yaml(service("api", { tag: "2" })) }, "Release");
    await commit({ "apps/old/api.yaml": null, "apps/api/service.yaml": yaml(service("api", { tag: "2" })) }, "Move");
    const removed = await commit({ "apps/api/service.yaml": null }, "Remove");
    expect(summary(await declarations.history("prod", ref()))).toEqual([
      ["Remove", undefined],
      ["Release", image("2")],
      ["Start", image("1.0.0")],
    ]);
    expect((await declarations.find("prod", ref(), beforeMove))!.file).toBe("apps/old/api.yaml");
    expect(await declarations.find("prod", ref(), removed)).toBeUndefined();
  });

  test("finds the removal of a resource whose directory was not named after it, and says what each commit did", async () => {
    const { declarations, commit } = await gitops({
      "slipway.yaml": config({ prod: { path: "apps/*" } }),
      "apps/shop/api.yaml": yaml(service()),
    });
    await commit({ "apps/shop/api.yaml": yaml(service("api", { tag: "2" })) }, "Merge pull request #4 from acme/bump\n\nRelease");
    await commit({ "apps/shop/api.yaml": null }, "Remove");
    expect(await declarations.history("prod", ref())).toMatchObject([
      { action: "delete", title: "Remove" },
      { action: "update", title: "Release (#4)", fields: [{ path: ["spec", "image"], after: image("2") }] },
      { action: "create", fields: [] },
    ]);
  });
});
