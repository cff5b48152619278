import { afterAll, beforeAll, expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { toYaml } from "@/lib/manifests/write";
import { startGitea } from "@/test/support/gitea";
import { scratch } from "@/test/support/scratch";
import { image, inGitea, local, remove, repositoryFiles, service, setImage, startReplica, target } from "./support";

const names = "undone calm shrunk both widened repeated removed dropped".split(" ");
let gitea, repository, forge, portal, first;

beforeAll(async () => {
  gitea = await startGitea();
  repository = await gitea.createRepository("gitops", repositoryFiles(names));
  forge = inGitea(gitea, repository);
  portal = await startReplica(gitea, repository);
  first = portal.portal.repository.declarations.state().commit;
});

afterAll(async () => {
  await portal?.stop();
  await gitea?.stop();
});

const push = (name, spec, environment = "dev") =>
  forge.commit({ [`${environment}/${name}.yaml`]: toYaml(service(name, spec, `todo-${environment}`)) });
const rollback = (name) => ({ action: "rollback", environment: "dev", target: target(name), to: first });
const promote = (name) => ({ action: "promote", environment: "prod", from: "dev", target: target(name) });
const previewed = async (request) => ({ ...request, baseCommit: (await portal.changes.preview(local, request)).baseCommit });

async function conflictsOf(request, replica = portal) {
  const error = await replica.propose(request).catch((error) => error);
  expect(error).toMatchObject({ code: "edited-meanwhile" });
  return error.facts.extensions.conflicts.map(({ field, side, seen, theirs }) => [field, side, seen, theirs]);
}

test("a rollback does not also undo what was merged after its preview", async () => {
  await push("undone", { image: image("v2") });
  const request = await previewed(rollback("undone"));
  await push("undone", { image: image("v2"), replicas: 3 });
  expect(await conflictsOf(request)).toEqual([["spec.replicas", "current", undefined, 3]]);
  expect(await forge.pullsFor("undone")).toEqual([]);
  await portal.propose(await previewed(rollback("undone")));
});

test("a commit that leaves the proposal as it was is no conflict", async () => {
  const request = await previewed(promote("calm"));
  await push("calm", { replicas: 3 });
  await push("calm", { image: image("v0"), port: 81 }, "prod");
  expect((await portal.get(await portal.propose(request))).fields).toMatchObject([{ after: image("v1") }]);
});

test("a promotion whose source went back is refused, and not called unchanged", async () => {
  const request = await previewed(promote("shrunk"));
  await push("shrunk", { image: image("v0") });
  expect(await conflictsOf(request)).toEqual([["spec.image", "proposed", image("v1"), image("v0")]]);
});

test("a promotion names what changed on both sides", async () => {
  const request = await previewed(promote("both"));
  await push("both", { image: image("v2") });
  await push("both", { image: image("hotfix") }, "prod");
  expect(await conflictsOf(request)).toEqual([
    ["spec.image", "current", image("v0"), image("hotfix")],
    ["spec.image", "proposed", image("v1"), image("v2")],
  ]);
});

test("a request that is repeated after its merge is unchanged", async () => {
  const request = await previewed(promote("repeated"));
  await forge.merge(await portal.propose(request));
  expect(await portal.changes.submit(local, request)).toMatchObject({ unchanged: true });
});

test("a deletion does not take a field that its preview lacked", async () => {
  const request = await previewed(remove("removed"));
  await push("removed", { replicas: 2 });
  expect(await conflictsOf(request)).toEqual([["spec.replicas", "current", undefined, 2]]);
});

test("a promotion does not copy a field that slipway.yaml added after its preview", async () => {
  await push("widened", { port: 81 });
  const request = await previewed(promote("widened"));
  const kinds = toYaml({ kinds: [{ crd: "microservices.platform.example.io", promote: ["spec.image", "spec.port"] }] });
  await forge.commit({ "slipway.yaml": (await forge.read("slipway.yaml")) + kinds });
  expect(await conflictsOf(request)).toEqual([["spec.port", "proposed", 80, 81]]);
});

test("a preview whose commit was force-pushed away is compared by its values, or refused where the commit is unknown", async () => {
  await push("dropped", { image: image("stray") });
  const [promotion, unaffected] = [await previewed(promote("dropped")), await previewed(setImage("widened", "v5"))];
  const [clone, options] = [scratch(), { env: remoteEnvironment({ username: "any", password: repository.token }) }];
  await git(clone, ["clone", "--quiet", `${gitea.url}/${repository.repository}.git`, "."], options);
  await git(clone, ["push", "--quiet", "--force", "origin", "HEAD^:refs/heads/main"], options);
  const stranger = await startReplica(gitea, repository);
  try {
    expect(await conflictsOf(promotion, stranger)).toEqual([["spec.image", undefined, undefined, image("v0")]]);
  } finally {
    await stranger.stop();
  }
  expect(await conflictsOf(promotion)).toEqual([["spec.image", "proposed", image("stray"), image("v1")]]);
  await portal.propose(unaffected);
});
