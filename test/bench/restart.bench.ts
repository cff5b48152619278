// How much sooner a portal can take submissions when it restarts with its cache than without.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createDeclarations } from "@/lib/render/declarations";
import { bareRepository, manyServices } from "@/test/support/git-repository";
import { millisecondsFor, report } from "./report";

const services = Number(process.env.SLIPWAY_BENCH_SERVICES ?? 10_000);
const environments = ["dev", "staging", "prod"];
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const log = { debug() {}, info() {}, warn() {}, error() {} };

try {
  const repository = await bareRepository(mkdtempSync(join(directory, "git-")));
  await repository.commit(manyServices(services, environments));

  /** A submission waits for the index of main, and for nothing else that grows with the repository. */
  async function secondsToIndex() {
    const declarations = createDeclarations({ gitDir: repository.gitDir, cacheDir: directory, kustomizeRemotes: [], log });
    const milliseconds = await millisecondsFor(() => declarations.follow(repository.head()));
    const indexed = [...declarations.all()].length;
    if (indexed !== services * environments.length) throw new Error(`Only ${indexed} resources were indexed.`);
    await declarations.flush();
    return milliseconds / 1000;
  }
  const [cold, warm] = [await secondsToIndex(), await secondsToIndex()];
  report(
    `times sooner after a restart, ${services} services in three environments`,
    cold / warm,
    { atLeast: 10 },
    `${warm.toFixed(1)} s against ${cold.toFixed(1)} s`,
  );
} finally {
  rmSync(directory, { recursive: true, force: true });
}
