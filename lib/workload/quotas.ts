// Whether a service's pods and other children fit in the room that a namespace's ResourceQuotas have left.
import type { V1ResourceQuotaSpec, V1ResourceQuotaStatus } from "@kubernetes/client-node";
import type { Pod } from "@/lib/model/native";
import { groupOf, withGroup, type Resource } from "@/lib/model/resource";
import { amountOf, printAmount, unit } from "@/lib/validation/native/quantity";
import { surgePercent } from "./children";
import { digestAnnotation, podDigestOf } from "./digest";
import { collections, type Child, type ChildKind } from "./kinds";
import type { Resources } from "./limit-ranges";

export type ResourceQuota = Resource<V1ResourceQuotaSpec, V1ResourceQuotaStatus>;

export interface Demand {
  children: Child[];
  /** The kinds of child that the service has before the change. */
  existingKinds: string[];
  /** Those of one new pod, with the namespace's defaults. */
  resources: Resources;
  /** The service's pods in the cluster now. */
  pods: Pod[];
}

export interface QuotaProblem {
  text: string;
  /** The change cannot roll out. Otherwise it can, but something later cannot. */
  blocks: boolean;
  /** A smaller size would not help. */
  isPlatformOnly?: boolean;
}

/** How much of each quota's resources the earlier items of a batch have taken, by the quota's name and the resource's. */
export type Taken = Map<string, bigint>;

/** A service's pods have no deadline, priority class or affinity. */
function coversPods({ spec }: ResourceQuota, { requests, limits }: Resources): boolean {
  const isBestEffort = ["cpu", "memory"].every((name) => !requests[name] && !limits[name]);
  const scopes = [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists" })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ];
  const holds: Record<string, boolean> = { NotTerminating: true, BestEffort: isBestEffort, NotBestEffort: !isBestEffort };
  return scopes.every(({ scopeName, operator }) =>
    scopeName === "PriorityClass" ? /^(DoesNotExist|NotIn)$/.test(operator) : holds[scopeName],
  );
}

function useOfPod(resource: string, { requests = {}, limits = {} }: Partial<Resources>): bigint {
  if (resource === "pods" || resource === "count/pods") return unit;
  return amountOf(
    (resource.startsWith("limits.") ? limits[resource.slice("limits.".length)] : requests[resource.replace(/^requests\./, "")]) ?? "0",
  );
}

const sum = (amounts: bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n);

function useOfPods(resource: string, pods: Pod[]): bigint {
  const containers = pods.flatMap(({ spec }) => spec?.containers ?? []);
  return /^(count\/)?pods$/.test(resource)
    ? unit * BigInt(pods.length)
    : sum(containers.map(({ resources = {} }) => useOfPod(resource, resources)));
}

function countsChild(resource: string, { apiVersion, kind }: Child): boolean {
  return (
    resource === `count/${withGroup(collections[kind as ChildKind].plural, groupOf(apiVersion))}` ||
    (resource === "services" && kind === "Service")
  );
}

interface Rollout {
  /** The replicas to end with, and the most that an autoscaler may ask for. */
  replicas: number;
  most: number;
  /** How many pods of the new version run already, as after a rollback. */
  current: number;
  /** The older pods that stay until a new one is ready. */
  old: Pod[];
}

function rolloutOf({ children, pods }: Demand): Rollout {
  const range = children.find(({ kind }) => kind === "HorizontalPodAutoscaler")?.spec as
    { minReplicas: number; maxReplicas: number } | undefined;
  const isReady = ({ status }: Pod): boolean =>
    Boolean(status?.conditions?.some((each) => each.type === "Ready" && each.status === "True"));
  const running = pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((one, other) => Number(isReady(other)) - Number(isReady(one)));
  const scaled = Math.min(Math.max(running.filter(isReady).length, range?.minReplicas ?? 1), range?.maxReplicas ?? Infinity);
  const replicas = Number(children[0]!.spec!.replicas ?? scaled);
  const old = running.filter(({ metadata }) => metadata.annotations?.[digestAnnotation] !== podDigestOf(children[0]));
  const current = Math.min(running.length - old.length, replicas);
  return { replicas, most: range?.maxReplicas ?? replicas, current, old: old.slice(0, replicas - current) };
}

/** The first of these that does not fit is the one to report. Each is a number of new pods, beside the old ones or not. */
function stepsOf({ replicas, most, current, old }: Rollout): { pods: number; besideOld?: boolean; blocks?: boolean; purpose: string }[] {
  const surge = Math.ceil((replicas * surgePercent) / 100);
  const extra = surge === 1 ? "1 extra pod" : `${surge} extra pods`;
  const rollingOut = [
    { pods: current + 1, besideOld: true, blocks: true, purpose: "starting a new pod beside the old ones" },
    { pods: Math.min(current + surge, replicas), besideOld: true, purpose: `a rollout at full speed, with ${extra},` },
  ];
  return [
    { pods: replicas, blocks: true, purpose: replicas === 1 ? "1 replica" : `running ${replicas} replicas` },
    ...(old.length > 0 ? rollingOut : []),
    { pods: replicas + surge, purpose: `the next rollout, with ${extra},` },
    { pods: most, purpose: `scaling to ${most} replicas` },
  ];
}

function problemsIn(quota: ResourceQuota, resource: string, hard: string, demand: Demand, taken: Taken): QuotaProblem[] {
  const [key, name] = [`${quota.metadata.namespace}/${quota.metadata.name}/${resource}`, `The ResourceQuota ${quota.metadata.name}`];
  const used = amountOf(quota.status?.used?.[resource] ?? "0") + (taken.get(key) ?? 0n);
  const take = (amount: bigint): unknown => taken.set(key, (taken.get(key) ?? 0n) + amount);
  if (demand.children.some((child) => countsChild(resource, child) && !demand.existingKinds.includes(child.kind))) {
    take(unit);
    return used + unit > amountOf(hard)
      ? [{ text: `${name} allows ${hard} of ${resource}, and has none left.`, blocks: true, isPlatformOnly: true }]
      : [];
  }
  if (!coversPods(quota, demand.resources)) return [];
  const each = useOfPod(resource, demand.resources);
  if (each === 0n && /^((requests|limits)\.)?(cpu|memory)$/.test(resource))
    return [{ text: `${name} refuses pods that do not set ${resource}, and these do not.`, blocks: true }];
  if (each === 0n) return [];

  const [rollout, own] = [rolloutOf(demand), useOfPods(resource, demand.pods)];
  const room = amountOf(hard) - used + own;
  const needs = ({ pods, besideOld }: { pods: number; besideOld?: boolean }): bigint =>
    each * BigInt(pods) + (besideOld ? useOfPods(resource, rollout.old) : 0n);
  const growth = needs({ pods: rollout.replicas }) - own;
  // What an earlier item frees is not free until its rollout ends, so only growth is counted.
  if (growth > 0n) take(growth);
  const step = stepsOf(rollout).find((candidate) => needs(candidate) > room);
  if (!step) return [];
  const print = (amount: bigint): string => printAmount(amount > 0n ? amount : 0n, hard);
  const text = `${name} leaves this service ${print(room)} of its ${hard} ${resource}, and ${step.purpose} takes ${print(needs(step))}.`;
  // The quota is asked only when a pod is created.
  return [{ text, blocks: Boolean(step.blocks) && rollout.current < rollout.replicas }];
}

export function quotaProblems(quotas: ResourceQuota[], demand: Demand, taken: Taken): QuotaProblem[] {
  const pods = demand.pods.filter(({ status }) => status?.phase !== "Failed" && status?.phase !== "Succeeded");
  return quotas.flatMap((quota) =>
    Object.entries(quota.spec?.hard ?? {}).flatMap(([resource, hard]) => problemsIn(quota, resource, hard, { ...demand, pods }, taken)),
  );
}
