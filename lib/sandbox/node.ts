import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import type { V1Container, V1ContainerStatus, V1NodeStatus, V1PodStatus } from "@kubernetes/client-node";
import type { Pod, Raw } from "@/lib/model/native";
import type { ControlPlane } from "./control-plane";
import { createController } from "./controllers";

const nodeName = "simulated-node";
const crashLine = 'Error: exiting with code 1, because the image\'s tag contains "crash".';

type Behaviour = "broken" | "crash" | "fine";

function behaviourOf(image = ""): Behaviour {
  const tag = /:([^:/@]+)(@|$)/.exec(image)?.[1] ?? "";
  return (["broken", "crash"] as const).find((word) => tag.includes(word)) ?? "fine";
}

function containerStatus({ name, image = "" }: Raw<V1Container>, now: string): Raw<V1ContainerStatus> {
  const common = { name, image, imageID: "", ready: false, started: false, restartCount: 0 };
  const pullFailure = `Back-off pulling image "${image}": not found (simulated: the tag contains "broken")`;
  const exit = { exitCode: 1, reason: "Error", startedAt: now, finishedAt: now };
  const backOff = {
    reason: "CrashLoopBackOff",
    message: `back-off 40s restarting failed container=${name} (simulated: the tag contains "crash")`,
  };
  return {
    fine: { ...common, ready: true, started: true, state: { running: { startedAt: now } } },
    broken: { ...common, state: { waiting: { reason: "ImagePullBackOff", message: pullFailure } } },
    crash: { ...common, restartCount: 3, state: { waiting: backOff }, lastState: { terminated: exit } },
  }[behaviourOf(image)];
}

function podStatus({ spec }: Pod, behaviour: Behaviour, now: string): Raw<V1PodStatus> {
  const ready = behaviour === "fine" ? "True" : "False";
  const conditions = Object.entries({ PodScheduled: "True", Initialized: "True", ContainersReady: ready, Ready: ready });
  return {
    phase: behaviour === "broken" ? "Pending" : "Running",
    startTime: now,
    conditions: conditions.map(([type, status]) => ({ type, status, lastTransitionTime: now })),
    containerStatuses: spec!.containers.map((container) => containerStatus(container, now)),
  };
}

/** What a kubelet says of the first variable whose Secret or key is missing. */
async function findMissingSecret(
  cluster: Pick<ControlPlane, "request">,
  { metadata: { namespace }, spec }: Pod,
): Promise<string | undefined> {
  const references = spec!.containers.flatMap(({ env = [] }) => env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []));
  for (const { name, key } of references.filter(({ optional }) => !optional)) {
    const secret = await cluster
      .request<{ data?: object }>("GET", `/api/v1/namespaces/${namespace}/secrets/${name}`)
      .catch((error: { status?: number }) => (error.status === 404 ? undefined : Promise.reject(error)));
    if (!secret) return `secret "${name}" not found`;
    if (!Object.hasOwn(secret.data ?? {}, key)) return `couldn't find key ${key} in Secret ${namespace}/${name}`;
  }
  return undefined;
}

function unconfiguredStatus(pod: Pod, message: string, now: string): Raw<V1PodStatus> {
  const state = { waiting: { reason: "CreateContainerConfigError", message } };
  const status = podStatus(pod, "broken", now);
  return { ...status, containerStatuses: status.containerStatuses!.map((each) => ({ ...each, ready: false, started: false, state })) };
}

/** Simulates the scheduler and a kubelet. No container runs: an image's tag decides what its pod reports. */
export async function startNode(
  cluster: Pick<ControlPlane, "kubeconfig" | "request" | "pathOf" | "apply">,
): Promise<{ stop(): Promise<void> }> {
  const crashing = new Set<string>();

  async function reconcilePod(pod: Pod): Promise<unknown> {
    const { name, namespace, uid, deletionTimestamp } = pod.metadata;
    const path = await cluster.pathOf(pod);
    const image = pod.spec!.containers.map((container) => container.image).find((candidate) => behaviourOf(candidate) !== "fine");
    const behaviour = behaviourOf(image);
    if (behaviour === "crash") crashing[deletionTimestamp ? "delete" : "add"](`${namespace}/${name}`);
    if (deletionTimestamp) return cluster.request("DELETE", path, { gracePeriodSeconds: 0, preconditions: { uid } });
    if (!pod.spec!.nodeName)
      return cluster.request("POST", `${path}/binding`, { metadata: { name }, target: { kind: "Node", name: nodeName } });
    const waiting = pod.status?.containerStatuses?.[0]?.state?.waiting;
    if (pod.status?.containerStatuses && waiting?.reason !== "CreateContainerConfigError") return;

    const now = new Date().toISOString();
    const missing = behaviour === "broken" ? undefined : await findMissingSecret(cluster, pod);
    if (missing) {
      if (waiting?.message !== missing) await cluster.request("PATCH", `${path}/status`, { status: unconfiguredStatus(pod, missing, now) });
      // The controller tries again after a failure, as a kubelet does until the Secret appears.
      throw new Error(missing);
    }
    if (image) {
      const [reason, what] =
        behaviour === "broken" ? ["Failed", "Failed to pull image"] : ["BackOff", "Back-off restarting failed container of image"];
      const involvedObject = { apiVersion: "v1", kind: "Pod", name, namespace, uid };
      const event = {
        type: "Warning",
        reason,
        message: `${what} "${image}" (simulated)`,
        count: 1,
        firstTimestamp: now,
        lastTimestamp: now,
      };
      await cluster.apply({
        apiVersion: "v1",
        kind: "Event",
        metadata: { name: `${name}.${behaviour}`, namespace },
        involvedObject,
        source: { component: nodeName },
        ...event,
      });
    }
    return cluster.request("PATCH", `${path}/status`, { status: podStatus(pod, behaviour, now) });
  }

  // The API server fetches a pod's log from its node over TLS. The node reuses the API server's own certificate.
  const [cert, key] = await Promise.all(["crt", "key"].map((type) => readFile(join(dirname(cluster.kubeconfig), `apiserver.${type}`))));
  const logs = createServer({ cert, key }, ({ url = "" }, response) => {
    const pod = /^\/containerLogs\/([^/]+\/[^/]+)\//.exec(url)?.[1];
    const outcome = pod && crashing.has(pod) ? crashLine : "Started.";
    response
      .writeHead(pod ? 200 : 404, { "content-type": "text/plain" })
      .end(`This log is simulated: the sandbox runs no containers.\n${outcome}\n`);
  }).unref();
  await once(logs.listen(0, "127.0.0.1"), "listening");
  const status: V1NodeStatus = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: (logs.address() as AddressInfo).port } },
  };
  await cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name: nodeName } });
  await cluster.request("PATCH", `/api/v1/nodes/${nodeName}/status`, { status });

  const pods = createController<Pod>(cluster, { apiVersion: "v1", plural: "pods" }, reconcilePod);
  pods.start();
  return {
    async stop() {
      logs.close().closeAllConnections();
      await pods.stop();
    },
  };
}
