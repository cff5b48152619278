// The cold index of 10,000 services beside one kustomize call per directory, and a warm plan there beside one among 100 services.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { planChange } from "@/lib/plan/plan";
import { resolveRequests } from "@/lib/plan/resolve/resolve";
import { createDeclarations } from "@/lib/render/declarations";
import { bareRepository, manyServices } from "@/test/support/git-repository";
import { writeFiles } from "@/test/support/scratch";
import { millisecondsFor, percentile, report } from "./report";

const [few, many] = [100, Number(process.env.SLIPWAY_BENCH_SERVICES ?? 10_000)];
const rounds = 15;
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const log = { debug() {}, info() {}, warn() {}, error() {} };

async function repositoryOf(size: number) {
  const repository = await bareRepository(mkdtempSync(join(directory, "git-")));
  await repository.commit(manyServices(size));
  const declarations = createDeclarations({ gitDir: repository.gitDir, cacheDir: directory, kustomizeRemotes: [], log });

  /** Plans an update, merges it and follows the merge. */
  async function release(index: number) {
    const target = { kind: "Microservice", namespace: `team-${index}-dev`, name: `service-${index}` };
    const { config } = declarations.definitions()!;
    const source = {
      repository: declarations.repository,
      commit: repository.head(),
      config: config!,
      kinds: [kindSchemaOfCrd(builtInCrd())],
    };
    const patch = { spec: { image: "registry.test/next:2.0.0" } };
    const start = performance.now();
    const { edits } = await planChange(await resolveRequests(source, [{ action: "update", environment: "dev", target, patch }]));
    const plan = performance.now() - start;
    const commit = await repository.commit(Object.fromEntries(edits.map(({ path, content }) => [path, content])));
    return { plan, follow: await millisecondsFor(() => declarations.follow(commit)) };
  }
  return { declarations, release, index: () => declarations.follow(repository.head()) };
}

async function secondsForOneCallEach() {
  writeFiles(join(directory, "checkout"), manyServices(few));
  const milliseconds = await millisecondsFor(() => {
    for (let index = 0; index < few; index++)
      execFileSync("kustomize", ["build", join(directory, `checkout/apps/service-${index}/overlays/dev`)]);
  });
  return (milliseconds / 1000 / few) * many;
}

try {
  const [small, large] = [await repositoryOf(few), await repositoryOf(many)];
  const baseline = await secondsForOneCallEach();
  let [progressReports, peakMemory] = [0, 0];
  large.declarations.subscribe(() => {
    if (large.declarations.state().progress) progressReports++;
    peakMemory = Math.max(peakMemory, process.memoryUsage.rss());
  });
  const delay = monitorEventLoopDelay();
  delay.enable();
  const cold = (await millisecondsFor(large.index)) / 1000;
  delay.disable();
  const indexed = [...large.declarations.all()].length;
  if (indexed !== many) throw new Error(`Only ${indexed} of ${many} services were indexed.`);
  report(
    `cold index of ${many} services, seconds`,
    cold,
    { atMost: 60 },
    `one call per directory: ${baseline.toFixed(0)} s, from ${few} calls`,
  );
  report("progress reports", progressReports, { atLeast: 10 });
  report(
    "longest pause of the event loop, ms",
    delay.max / 1e6,
    { atMost: 250 },
    `99th percentile ${(delay.percentile(99) / 1e6).toFixed(0)} ms`,
  );
  report("peak memory of this process, MB", peakMemory / 1e6, { atMost: 300 });

  await small.index();
  const samples = [];
  for (let round = 0; round < rounds; round++) samples.push([await small.release(round), await large.release(round)] as const);
  for (const step of ["plan", "follow"] as const) {
    const [amongFew, amongMany] = [0, 1].map((size) =>
      percentile(
        samples.map((sample) => sample[size]![step]),
        50,
      ),
    ) as [number, number];
    const name = step === "plan" ? "a warm plan" : "following a commit";
    report(
      `${name} among ${many} services, ms more than among ${few}`,
      amongMany - amongFew,
      { atMost: 50 },
      `${amongMany.toFixed(0)} ms and ${amongFew.toFixed(0)} ms`,
    );
  }
} finally {
  rmSync(directory, { recursive: true, force: true });
}
