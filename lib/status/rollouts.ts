// A workload's own status says "progressing" until its deadline, although its pods may have failed within seconds.
import { deepEqual } from "fast-equals";
import { isDisrupted, isSilentBackOff, problemOf } from "@/lib/health/containers";
import { diagnose, lastPullError } from "@/lib/health/diagnosis";
import { assess, type Assessment } from "@/lib/health/health";
import { containersOf, currentPods } from "@/lib/health/workloads";
import type { Resource } from "@/lib/model/resource";
import { createWorkQueue } from "@/lib/model/work-queue";
import type { EnvironmentKind } from "./environment-kinds";
import { workloadRefreshMs, type WorkloadReader } from "./workloads";

const longestPauseMs = 30_000;

export interface Rollouts {
  /** The workload's health, with what its pods last showed. They are read for as long as it is not ready. `envKind` has its watch. */
  assess(envKind: EnvironmentKind, workload: Resource): Assessment & { since?: string };
  stop(): Promise<void>;
}

interface Rollout {
  envKind: EnvironmentKind;
  workload: Resource;
  changedAt: number;
  failure?: { generation?: number; message: string; since?: string };
}

const isUnfinished = ({ health, observed }: Assessment): boolean => observed && (health === "progressing" || health === "failed");

export function createRollouts(reader: WorkloadReader, onChange: (envKind: EnvironmentKind, workload: Resource) => void): Rollouts {
  const rollouts = new Map<string, Rollout>();
  const queue = createWorkQueue({ workers: 2, work: (uid) => check(uid).then(() => false) });

  async function check(uid: string): Promise<void> {
    const rollout = rollouts.get(uid);
    if (!rollout) return;
    const { envKind, workload } = rollout;
    const { namespace = "", name, generation } = workload.metadata;
    if (envKind.watch?.get(namespace, name)?.metadata.uid !== uid) return void rollouts.delete(uid);
    const workloads = await reader.pods(envKind, workload);
    // A rollout that is stuck for days is looked at less and less often.
    queue.addAfter(uid, Math.min(Math.max((Date.now() - rollout.changedAt) / 10, workloadRefreshMs), longestPauseMs), "low");
    if (!workloads) return;
    const pods = currentPods(workloads).filter((each) => !isDisrupted(each));
    // Only an event may tell why a pull failed, and events cost a further list.
    const needsEvents = pods.flatMap(containersOf).some(isSilentBackOff);
    const events = needsEvents ? (await reader.all(envKind, [workload])).events : [];
    const pod = pods.find((each) =>
      containersOf(each).some((container) => problemOf(container, lastPullError(each, container, events))?.isLasting),
    );
    const message = pod && diagnose(workload, { health: "failed", observed: true }, { ...workloads, pods: [pod] })!.cause;
    const failure = message ? { generation, message, since: pod.metadata.creationTimestamp } : undefined;
    if (deepEqual(failure, rollout.failure)) return;
    rollout.failure = failure;
    onChange(envKind, workload);
  }

  return {
    assess(envKind, workload) {
      const [own, { uid = "", generation }] = [assess(workload), workload.metadata];
      if (!isUnfinished(own)) {
        rollouts.delete(uid);
        return own;
      }
      if (rollouts.get(uid)?.workload !== workload) {
        rollouts.set(uid, Object.assign(rollouts.get(uid) ?? {}, { envKind, workload, changedAt: Date.now() }));
        queue.addAfter(uid, 250, "normal");
      }
      const { failure } = rollouts.get(uid)!;
      return failure && failure.generation === generation
        ? { health: "failed", observed: true, message: failure.message, since: failure.since }
        : own;
    },
    stop: queue.stop,
  };
}
