// Real Git and kustomize, and no forge: the test merges by itself, in any order, and builds main apart from the planner.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { pino } from "pino";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import type { Parts } from "@/lib/changes/parts";
import { digestOf } from "@/lib/changes/record/record";
import { resolveInPortal } from "@/lib/changes/submit/prepare";
import { commitMessageOf } from "@/lib/changes/text/pull-request";
import { replan, reprove } from "@/lib/changes/track/reprove";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { git } from "@/lib/git/git";
import { createMirror } from "@/lib/git/mirror";
import type { ChangeRequest } from "@/lib/model/change-request";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { planChange } from "@/lib/plan/plan";
import { createDeclarations } from "@/lib/render/declarations";
import { compileChangeValidator } from "@/lib/validation/change";
import { bareRepository } from "@/test/support/git-repository";
import { at, config, create, image, remove, service, update, yaml } from "@/test/support/gitops";
import { scratch } from "@/test/support/scratch";

const log = pino({ level: "silent" });
const names = ["api", "web"];

/** Dev has an `images:` entry that a new service may come to share. Prod is a plain directory that deletions may empty. */
const files = {
  "slipway.yaml": config({ dev: "dev", prod: "prod" }),
  "base/kustomization.yaml": yaml({ resources: names.map((name) => `${name}.yaml`) }),
  "dev/kustomization.yaml": yaml({
    resources: ["../base"],
    configurations: ["fields.yaml"],
    images: [{ name: "registry.test/api", newTag: "1.0.0" }],
  }),
  "dev/fields.yaml": yaml({ images: [{ kind: "Microservice", path: "spec/image" }] }),
  ...Object.fromEntries(["base", "prod"].flatMap((folder) => names.map((name) => [`${folder}/${name}.yaml`, yaml(service(name))]))),
};

const runningApi = (name: string) => ({ ...service(name), spec: { image: image("1.0.0"), port: 8080 } });
const requests: ChangeRequest[] = [
  update({ spec: { image: image("2.0.0") } }, at("api"), "dev"),
  update({ spec: { port: 81 } }, at("web"), "dev"),
  create(runningApi("worker"), "dev"),
  create(runningApi("jobs"), "dev"),
  create(service("search"), "prod"),
  remove(at("api"), "prod"),
  remove(at("web"), "prod"),
];

function renderMain(checkout: string) {
  const texts = {
    dev: execFileSync("kustomize", ["build", "dev"], { cwd: checkout, encoding: "utf8" }),
    prod: readdirSync(join(checkout, "prod"))
      .map((name) => readFileSync(join(checkout, "prod", name), "utf8"))
      .join("---\n"),
  };
  const entries = Object.entries(texts).flatMap(([environment, text]) =>
    parseAllDocuments(text)
      .flatMap((document) => document.toJS() ?? [])
      .map(({ metadata, spec }) => [`${environment}/${metadata.name}`, spec]),
  );
  return Object.fromEntries(entries);
}

async function mergeInOrder(chosen: ChangeRequest[], tally: Map<string, number>) {
  const remote = await bareRepository(scratch());
  await remote.commit(files);
  const mirror = createMirror({ cacheDir: scratch(), url: remote.gitDir, credentials: async () => ({ username: "", password: "" }), log });
  const declarations = createDeclarations({ gitDir: mirror.gitDir, cacheDir: scratch(), kustomizeRemotes: [], log });
  const kinds = [kindSchemaOfCrd(builtInCrd())];
  const admission = { policies: [], bindings: [], params: [], namespaces: [], webhooks: [] };
  const catalog = {
    config: () => declarations.definitions()!.config,
    kinds: () => kinds,
    validator: () => compileChangeValidator(kinds[0]),
    admission: () => admission,
    servicePlatform: () => ({ admission, unservedFields: [] }),
  };
  const parts = { mirror, declarations, catalog } as unknown as Parts;
  const follow = async () => mirror.refresh().then(async ({ head }) => (await declarations.follow(head), head));

  let head = await follow();
  const open = [];
  for (const request of chosen) {
    const { items, edits, preview } = await planChange(await resolveInPortal(parts, [request], head));
    const record = {
      id: String(open.length),
      requester: { name: "owner" },
      digest: digestOf(items),
      patch: preview,
      items: items.map((item) => ({ ...item, action: request.action })),
    };
    const tip = await mirror.commit({ parent: head, edits, message: commitMessageOf(record) });
    open.push({ record, tip, proof: await reprove(parts, record, { head, tip, editedByHand: false }) });
  }

  const checkout = scratch();
  await git(checkout, ["clone", "--quiet", "--shared", "--template=", mirror.gitDir, "."]);
  const expected = renderMain(checkout);
  const count = (what: string) => tally.set(what, (tally.get(what) ?? 0) + 1);
  for (const [position, { record, tip, proof }] of open.entries()) {
    const { obstacle } = await reprove(parts, record, { head, tip, editedByHand: false }, proof);
    const commit = obstacle ? (await replan(parts, record, { name: "owner", email: "owner@example.invalid" }, head)).commit : tip;
    count(!obstacle ? "stood" : commit ? "planned again" : "refused");
    if (!commit) continue;
    const asReviewer = ["-c", "user.name=reviewer", "-c", "user.email=reviewer@example.invalid"];
    await git(checkout, [...asReviewer, "merge", "--quiet", ...(position % 2 ? ["--squash"] : ["--no-ff", "--no-commit"]), commit]);
    await git(checkout, [...asReviewer, "commit", "--quiet", "--message", "Merge"]);
    await git(checkout, ["push", "--quiet", remote.gitDir, "HEAD:main"]);
    head = await follow();
    const [{ environment, target, after }] = record.items;
    if (after) expected[`${environment}/${target.name}`] = after.spec;
    else delete expected[`${environment}/${target.name}`];
    expect(renderMain(checkout)).toEqual(expected);
  }
}

test(
  "main renders as the sum of what was asked, whichever proven changes are merged, in whichever order",
  { timeout: 400_000 },
  async () => {
    const tally = new Map<string, number>();
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(requests, { minLength: 3 }), (chosen) => mergeInOrder(chosen, tally)),
      { seed: 11, numRuns: 15 },
    );
    // All three ways must have been taken, or the test shows little.
    expect([...tally.keys()].sort()).toEqual(["planned again", "refused", "stood"]);
  },
);
