// 1,000 new services reach their Deployments while another is edited. The baseline is a bare client making the same writes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { pino } from "pino";
import { loadClusters } from "@/lib/cluster/clusters";
import { packageFile } from "@/lib/config/package-root";
import { childrenOf } from "@/lib/workload/children";
import { collections, type Microservice } from "@/lib/workload/kinds";
import { readOperatorSettings } from "@/lib/config/operator-settings";
import { progressing, statusOf } from "@/lib/operator/status";
import { freePort, waitFor } from "@/lib/sandbox/processes";
import { startSlipway } from "@/lib/sandbox/slipway-process";
import { microservice } from "../operator/support";
import { microserviceCrd, namespace, startControlPlane } from "../support/control-plane";
import { millisecondsFor, percentile, report } from "./report";

const count = 1000;
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const plane = await startControlPlane();
const deployments = loadClusters({ KUBECONFIG: plane.kubeconfig }, pino({ level: "silent" }))
  .get()!
  .watch({ ...collections.Deployment, namespace: "flood" });
const eachService = <Result>(work: (index: number) => Promise<Result>) => pLimit(8).map(Array(count).keys(), work);
const create = (within: string) =>
  eachService((index) =>
    plane.request<Microservice>(
      "POST",
      `/apis/platform.example.io/v1alpha1/namespaces/${within}/microservices`,
      microservice(`s${index}`, {}, within),
    ),
  );

/** Counted by the API server, so that a write that changes nothing counts too. */
async function writesSoFar() {
  const lines = (await plane.request<string>("GET", "/metrics")).split("\n");
  const ofWrites = lines.filter((line) =>
    /^apiserver_request_total.*resource="(microservices|deployments|services)".*verb="(APPLY|PATCH|PUT|POST|DELETE)"/.test(line),
  );
  return ofWrites.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

async function bareWrites(service: Microservice) {
  await plane.apply(...childrenOf(service, readOperatorSettings()));
  const status = statusOf(
    service,
    progressing("RollingOut", "0 of 1 replicas of this version are ready."),
    { deployment: service.metadata.name, service: service.metadata.name },
    new Date(),
  );
  await plane.request("PATCH", `${await plane.pathOf(service)}/status`, { status });
}

/** Edits the service at the back of the queue, and waits until its Deployment has the new image. */
async function editOnce(image: string) {
  const name = `s${count - 1}`;
  const arrived = new Promise<void>((resolve) => {
    const unsubscribe = deployments.subscribe(() => {
      if (!JSON.stringify(deployments.get("flood", name)?.spec ?? "").includes(`"${image}"`)) return;
      unsubscribe();
      resolve();
    });
  });
  await plane.apply(microservice(name, { image }, "flood"));
  await arrived;
}

let operator: Awaited<ReturnType<typeof startSlipway>> | undefined;
try {
  await plane.apply(microserviceCrd, namespace("bare"), namespace("flood"));
  const bare = await create("bare");
  const bareMs = await millisecondsFor(() => eachService((index) => bareWrites(bare[index])));
  await plane.request("DELETE", "/apis/platform.example.io/v1alpha1/namespaces/bare/microservices");

  // All exist before the operator starts, so that the whole flood stands in the edit's way.
  await create("flood");
  deployments.start();
  const before = await writesSoFar();
  const cli = ["--import", "tsx", packageFile("lib/cli/main.ts")];
  operator = await startSlipway({
    command: "operator",
    port: await freePort(),
    variables: { KUBECONFIG: plane.kubeconfig },
    logFile: join(directory, "log"),
    cli,
  });
  const edits: number[] = [];
  const floodMs = await millisecondsFor(async () => {
    while ([...deployments.all()].length < count) {
      edits.push(await millisecondsFor(() => editOnce(`nginx:edit-${edits.length}`)));
      await sleep(200);
    }
  });

  let settled = -1;
  await waitFor("the writes to end", async () => settled === (settled = await sleep(2000).then(writesSoFar)));
  // Longer than a watch lasts and than the longest retry.
  await sleep(35_000);

  const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
  report(
    "1,000 new services, in times a bare client's writes",
    floodMs / bareMs,
    { atMost: 3 },
    `${seconds(floodMs)} against ${seconds(bareMs)}, ${settled - before} writes`,
  );
  const slowest = Math.max(...edits);
  report(
    "the slowest edit meanwhile, in % of the flood",
    (100 * slowest) / floodMs,
    { atMost: 10 },
    `${edits.length} edits: median ${percentile(edits, 50).toFixed(0)} ms, slowest ${slowest.toFixed(0)} ms`,
  );
  report("writes in 35 idle seconds", (await writesSoFar()) - settled, { atMost: 0 });
} finally {
  await Promise.all([operator?.stop(), deployments.stop()]);
  await plane.stop();
  rmSync(directory, { recursive: true });
}
