// The checks on a Microservice that need more than the resource and the policies: the other services, the namespace's room and the cluster's CRD.
import { deepEqual } from "fast-equals";
import { childrenAround, findingFor } from "@/lib/catalog/children";
import type { ServicePlatform } from "@/lib/catalog/service-platform";
import { settingsIn } from "@/lib/config/operator-settings";
import { environmentNamed } from "@/lib/config/platform-config";
import { variableFindings } from "@/lib/fields/variables";
import { hasVariable } from "@/lib/health/variables";
import { hostProblem, isMicroservice } from "@/lib/model/microservice";
import { formatPath, keyOf, refOf, valueAt, type Path, type Resource } from "@/lib/model/resource";
import { noFindings, wholeResource, type FieldError } from "@/lib/model/verdict";
import type { PlanItem, Resolution, ResolvedItem } from "@/lib/plan/contract";
import type { PolicyResult } from "@/lib/policy/engine";
import type { Declarations, Declared } from "@/lib/render/contract";
import type { RenderIndex } from "@/lib/render/index/render-index";
import type { Microservice } from "@/lib/workload/kinds";
import { limitRangeProblems, withDefaults, type Resources } from "@/lib/workload/limit-ranges";
import { quotaProblems, type Taken } from "@/lib/workload/quotas";
import { responsibilityForSize } from "@/lib/workload/responsibility";
import { hostsOf } from "@/lib/workload/route";
import type { Parts } from "../parts";

type ServiceParts = Pick<Parts, "catalog" | "declarations">;

const hostPath = ["spec", "host"];
const note = (rule: string, why: string): PolicyResult["unchecked"][number] => ({ field: wholeResource, rule, why });
const at = (path: Path, reason: string, plain: string): FieldError => ({ field: formatPath(path), path, reason, message: plain, plain });

/** The API server would accept a service with this problem. */
export function isOperatorProblem({ reason }: FieldError): boolean {
  return ["HostNotAllowed", "HostTaken", "Variable"].includes(reason);
}

export function isServiceChange({ before, after }: PlanItem): boolean {
  return after !== undefined && isMicroservice(after) && !deepEqual(before, after);
}

function isChanged({ before, after }: PlanItem, path: Path): boolean {
  return valueAt(after, path) !== undefined && !deepEqual(valueAt(before, path), valueAt(after, path));
}

const hostsOfAny = (resource: Resource): unknown[] => (isMicroservice(resource) ? [resource.spec?.host] : hostsOf(resource));
const hostIndexes = new WeakMap<RenderIndex, Map<unknown, Declared[]>>();

/** Every open change with a host asks each time that main moves, so main is searched once for all of them. */
function declaredWithHost(declarations: Declarations, host: string): Declared[] {
  const index = declarations.repository.latest;
  if (!index) return [];
  if (!hostIndexes.has(index)) {
    const byHost = new Map<unknown, Declared[]>();
    for (const declared of declarations.all())
      for (const each of hostsOfAny(declared.resource)) if (each) byHost.set(each, [...(byHost.get(each) ?? []), declared]);
    hostIndexes.set(index, byHost);
  }
  return hostIndexes.get(index)!.get(host) ?? [];
}

/** What will have the host once the change is merged, beside the item itself. */
function othersWithHost(
  { declarations }: ServiceParts,
  { items }: { items: PlanItem[] },
  item: PlanItem,
  host: string,
): { environment: string; resource: Resource }[] {
  const isInChange = (environment: string, resource: Resource): boolean =>
    items.some(
      (each) =>
        each.environment === environment &&
        keyOf(each.target) === keyOf({ ...refOf(resource), namespace: resource.metadata.namespace ?? each.target.namespace }),
    );
  return [
    ...declaredWithHost(declarations, host).filter(({ environment, resource }) => !isInChange(environment, resource)),
    ...items.flatMap((each) =>
      each !== item && each.after && hostsOfAny(each.after).includes(host) ? [{ environment: each.environment, resource: each.after }] : [],
    ),
  ];
}

/** What the checks of hosts read, which no file of the change holds. */
export function hostInputsOf(parts: ServiceParts, items: PlanItem[]): unknown[] {
  return items.flatMap((item) => {
    const host = valueAt(item.after, hostPath);
    if (!isServiceChange(item) || typeof host !== "string") return [];
    const { settings } = parts.catalog.servicePlatform(environmentNamed(parts.catalog.config(), item.environment));
    return [settings && settingsIn(settings, item.target.namespace).hosts.domains, othersWithHost(parts, { items }, item, host)];
  });
}

function checkHost(
  parts: ServiceParts,
  resolution: Resolution,
  item: ResolvedItem,
  { settings, whyUnknown }: ServicePlatform,
): PolicyResult {
  const [host, result] = [valueAt(item.after, hostPath), noFindings()];
  if (typeof host !== "string" || !isChanged(item, hostPath) || hasVariable(host)) return result;
  const problem = settings && hostProblem(host, settingsIn(settings, item.target.namespace).hosts.domains);
  if (problem) return { ...result, errors: [at(hostPath, "HostNotAllowed", problem)] };
  if (!settings) result.unchecked.push(note("Allowed domains", `The domains that the platform allows are not known, since ${whyUnknown}.`));

  const clusterOf = (environment: string): string | undefined =>
    resolution.config.environments.find(({ name }) => name === environment)?.cluster;
  const others = othersWithHost(parts, resolution, item, host);
  const rival = others.find(({ environment }) => clusterOf(environment) === clusterOf(item.environment));
  // Only what shares the service's namespace is named, since the requester may have no right to see the rest.
  const isNear = rival?.environment === item.environment && rival.resource.metadata.namespace === item.target.namespace;
  const holder = isNear ? `${rival.resource.kind} ${rival.resource.metadata.name}` : `Another service in ${rival?.environment}`;
  if (rival) result.errors.push(at(hostPath, "HostTaken", `${holder} already has this host. Choose another.`));
  else if (others[0])
    result.warnings.push(at(hostPath, "HostTaken", `A service in ${others[0].environment}, on another cluster, has this host too.`));
  return result;
}

/** The checks that follow from Git and the platform's set-up, and so are made again when main moves. */
export function checkService(parts: ServiceParts, resolution: Resolution, item: ResolvedItem): PolicyResult {
  const platform = parts.catalog.servicePlatform(environmentNamed(resolution.config, item.environment));
  const result = checkHost(parts, resolution, item, platform);
  for (const { path, level, text } of variableFindings(item.after, item.before))
    (level === "error" ? result.errors : result.warnings).push(at(path, "Variable", text));
  const tooOld = `The cluster of ${item.environment} has an older Microservice CRD, without this field. Only the platform team can upgrade it.`;
  for (const path of platform.unservedFields.map((key) => ["spec", key]))
    if (isChanged(item, path)) result.errors.push(at(path, "UnknownField", tooOld));
  return result;
}

async function checkRoomFor({ catalog }: ServiceParts, { config }: Resolution, item: PlanItem, taken: Taken): Promise<PolicyResult> {
  const [environment, result] = [environmentNamed(config, item.environment), noFindings()];
  const { settings, whyUnknown, admission } = catalog.servicePlatform(environment);
  const [before, children] = settings ? childrenAround([item.before, item.after], settings) : [];
  const specsOf = (list: Resource[] = []): unknown => list.map(({ spec }) => spec);
  if (children && (children.length === 0 || deepEqual(specsOf(before), specsOf(children)))) return result;
  const limits = await catalog.namespaceLimits(environment, item.target);
  if (typeof limits === "string")
    return settings
      ? { ...result, unchecked: [note("Quotas", `The namespace's quotas and LimitRanges cannot be read: ${limits}`)] }
      : result;
  if (!limits || !before || !children) {
    const level = admission.namespaces.find(({ metadata }) => metadata.name === item.target.namespace)?.metadata.labels?.[
      "pod-security.kubernetes.io/enforce"
    ];
    const hasRules =
      (level && level !== "privileged") || admission.bindings.length > 0 || limits?.quotas.length || limits?.limitRanges.length;
    const why = `The cluster has rules for this service's pods. What they say depends on the operator's settings, and ${whyUnknown}.`;
    return hasRules && !settings ? { ...result, unchecked: [note("Rules on the pods", why)] } : result;
  }

  const ofSize = responsibilityForSize(item.after as unknown as Microservice);
  const given = valueAt(children[0], ["spec", "template", "spec", "containers", 0, "resources"]) as Partial<Resources>;
  const keepsPods = deepEqual(before[0]?.spec, children[0]!.spec);
  for (const text of limitRangeProblems(given, limits.limitRanges))
    (keepsPods ? result.warnings : result.errors).push(findingFor(ofSize, "LimitRange", text));
  const demand = {
    children,
    existingKinds: before.map(({ kind }) => kind),
    resources: withDefaults(given, limits.limitRanges),
    pods: limits.pods,
  };
  for (const { text, blocks, isPlatformOnly } of quotaProblems(limits.quotas, demand, taken))
    (blocks ? result.errors : result.warnings).push(
      findingFor(isPlatformOnly ? { path: [], party: "platform" } : ofSize, "ResourceQuota", text),
    );
  return result;
}

/** Whether each item fits its namespace at this moment. The items of a batch share the room. */
export async function checkRoom(parts: ServiceParts, resolution: Resolution): Promise<PolicyResult[]> {
  const taken = new Map<string | undefined, Taken>();
  const results: PolicyResult[] = [];
  for (const item of resolution.items) {
    const { cluster } = environmentNamed(resolution.config, item.environment);
    if (!taken.has(cluster)) taken.set(cluster, new Map());
    const result = isServiceChange(item) ? await checkRoomFor(parts, resolution, item, taken.get(cluster)!) : noFindings();
    // The same change may raise the quota, or delete what fills it.
    const mayMakeRoom = resolution.items.some(
      ({ target, after }) => target.namespace === item.target.namespace && (!after || /^(ResourceQuota|LimitRange)$/.test(target.kind)),
    );
    results.push(mayMakeRoom ? { ...result, errors: [], warnings: [...result.errors, ...result.warnings] } : result);
  }
  return results;
}
