// A submission beside a bare commit, push and pull request, on real Gitea, in repositories of 100 and of 10,000 services.
// In the larger one, also a batch of 20 beside one item.
import { AsyncLocalStorage } from "node:async_hooks";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { toYaml } from "@/lib/manifests/write";
import type { PortalRequest } from "@/lib/model/change-request";
import { batch, image, service, setImage, startReplica } from "@/test/changes/support";
import { startGitea } from "@/test/support/gitea";
import { millisecondsFor, percentile, report } from "./report";

const rounds = 7;
const batchSize = 20;
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const gitea = await startGitea();
const replicas: { stop(): Promise<void> }[] = [];

// Only the calls that a submission makes are counted, not the polling beside it.
const counting = new AsyncLocalStorage<{ calls: number }>();
const plainFetch = globalThis.fetch;
globalThis.fetch = (...args) => {
  const count = counting.getStore();
  if (count) count.calls++;
  return plainFetch(...args);
};

async function measure(size: number, { withBatches = false } = {}) {
  const repository = await gitea.createRepository(`services-${size}`, {
    "slipway.yaml": toYaml({ environments: [{ name: "dev", path: "apps/*" }] }),
  });
  const checkout = join(directory, String(size));
  const env = remoteEnvironment({ username: repository.account, password: repository.token });
  const inCheckout = (...args: string[]) =>
    git(checkout, ["-c", "user.name=owner", "-c", "user.email=owner@example.invalid", "-c", "gc.auto=0", ...args], { env });
  const write = (name: string, tag: string) =>
    writeFileSync(join(checkout, "apps", name, "service.yaml"), toYaml(service(name, { image: image(tag) })));
  await git(directory, ["clone", "--quiet", repository.url, checkout], { env });
  for (let index = 0; index < size; index++) {
    mkdirSync(join(checkout, "apps", `service-${index}`), { recursive: true });
    writeFileSync(join(checkout, "apps", `service-${index}`, "kustomization.yaml"), toYaml({ resources: ["service.yaml"] }));
    write(`service-${index}`, "v1");
  }
  await inCheckout("add", ".");
  await inCheckout("commit", "--quiet", "-m", "Add the services");
  await inCheckout("push", "--quiet");
  const replica = await startReplica(gitea, repository);
  replicas.push(replica);

  async function bare(name: string) {
    await inCheckout("switch", "--quiet", "--create", name, "main");
    // Gitea works on after it has answered, and that is not the next measurement's cost.
    await sleep(1_000);
    return millisecondsFor(async () => {
      write(name, "v2");
      await inCheckout("commit", "--quiet", "-m", `Update ${name}`, `apps/${name}/service.yaml`);
      await inCheckout("push", "--quiet", `${replica.proxy.url}/${repository.repository}.git`, name);
      await gitea.request(
        "POST",
        `/repos/${repository.repository}/pulls`,
        { head: name, base: "main", title: `Update ${name}` },
        repository.token,
      );
    });
  }

  async function submit(request: PortalRequest, times: number[], calls: number[]) {
    await sleep(1_000);
    const count = { calls: 0 };
    times.push(await millisecondsFor(() => counting.run(count, () => replica.propose(request))));
    calls.push(count.calls);
  }

  const samples: Record<string, number[]> = { bare: [], portal: [], calls: [], batch: [], batchCalls: [] };
  for (let round = 0; round < rounds; round++) {
    samples.bare.push(await bare(`service-${round}`));
    await submit(setImage(`service-${rounds + round}`, "v2"), samples.portal, samples.calls);
    const items = Array.from({ length: batchSize }, (_, index) => setImage(`service-${2 * rounds + round * batchSize + index}`, "v2"));
    if (withBatches) await submit(batch(...items), samples.batch, samples.batchCalls);
  }
  await replicas.pop()!.stop();
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, percentile(values, 50)]));
}

try {
  const [small, large] = [await measure(100), await measure(10_000, { withBatches: true })];
  const versus = (one: number, other: number) => `${Math.round(one)} ms against ${Math.round(other)} ms, medians of ${rounds}`;
  report(
    "submit over a bare commit, push and pull request, 100 services",
    small.portal / small.bare,
    { atMost: 1.5 },
    versus(small.portal, small.bare),
  );
  report(
    "submit over a bare commit, push and pull request, 10,000 services",
    large.portal / large.bare,
    { atMost: 1.5 },
    versus(large.portal, large.bare),
  );
  report("submit with 10,000 services over 100", large.portal / small.portal, { atMost: 2 }, versus(large.portal, small.portal));
  report("difference in forge calls", Math.abs(large.calls - small.calls), { atMost: 0 }, `${large.calls} against ${small.calls}`);
  report(`a batch of ${batchSize} over one item`, large.batch / large.portal, { atMost: 2 }, versus(large.batch, large.portal));
  report("a batch's further forge calls", large.batchCalls - large.calls, { atMost: 0 }, `${large.batchCalls} against ${large.calls}`);
} finally {
  await Promise.all(replicas.map((replica) => replica.stop()));
  await gitea.stop();
  rmSync(directory, { recursive: true, force: true });
}
