// Requests and limits, of a container and of the pod as a whole.
import type { V1PodSpec, V1ResourceRequirements } from "@kubernetes/client-node";
import { qualifiedName } from "@/lib/cel/names";
import type { Field } from "../field";
import { amountOf, printAmount, quantityProblem, unit } from "../quantity";
import { label, qualified } from "../text-rules";

type ResourceList = Record<string, string>;

const containerResources = ["cpu", "memory", "ephemeral-storage"];
const countedResources = [
  "pods",
  "resourcequotas",
  "services",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
];
const quotaResources =
  /^(?:storage|requests\.storage|(?:requests|limits)\.(?:cpu|memory|ephemeral-storage)|services\.(?:nodeports|loadbalancers))$/;
const plainName = 'Must be cpu, memory, ephemeral-storage, hugepages-SIZE, or a device with its prefix, such as "nvidia.com/gpu".';

const isHugePages = (name: string): boolean => name.startsWith("hugepages-");
const isNative = (name: string): boolean => !name.includes("/") || name.includes("kubernetes.io/");
const isPodLevel = (name: string): boolean => name === "cpu" || name === "memory" || isHugePages(name);
const isExtended = (name: string): boolean =>
  !isNative(name) && !name.startsWith("requests.") && qualifiedName(`requests.${name}`).length === 0;

/** Returns whether the name is one that Kubernetes knows anywhere. */
function checkAnyResourceName(name: string, at: Field): boolean {
  return at.passes(() => {
    const isStandard =
      containerResources.includes(name) ||
      countedResources.includes(name) ||
      quotaResources.test(name) ||
      /^(requests\.)?hugepages-/.test(name);
    if (at.passes(() => at.matches(name, qualified)) && !name.includes("/") && !isStandard)
      at.invalid(name, "must be a standard resource type or fully qualified", plainName);
  });
}

export function checkContainerResourceName(name: string, at: Field): void {
  if (containerResources.includes(name)) return;
  checkAnyResourceName(name, at);
  if (!name.includes("/") && !isHugePages(name)) at.invalid(name, "must be a standard resource for containers", plainName);
  else if (!isNative(name) && !isExtended(name)) at.invalid(name, "doesn't follow extended resource name standard", plainName);
}

function checkPodResourceName(name: string, at: Field): void {
  if (checkAnyResourceName(name, at) && !isPodLevel(name)) at.unsupported(name, ["cpu", "hugepages-", "memory"]);
}

function checkNotNegativeQuantity(quantity: string, at: Field): void {
  if (quantity.startsWith("-")) at.invalid(quantity, "must be greater than or equal to 0", "Must be 0 or more.");
}

function checkAmount(name: string, quantity: string, at: Field): void {
  checkNotNegativeQuantity(quantity, at);
  if ((countedResources.includes(name) || isExtended(name)) && amountOf(quantity) % unit !== 0n) at.invalid(quantity, "must be an integer");
  if (!isHugePages(name)) return;
  const size = name.slice("hugepages-".length);
  const page = quantityProblem(size) ? 0n : amountOf(size);
  const bytes = ((amountOf(quantity) + unit - 1n) / unit) * unit;
  if (page <= 0n || page % unit !== 0n || bytes % page !== 0n)
    at.invalid(quantity, `${quantity} is not positive integer multiple of ${name}`, `Must be a whole number of pages of ${size}.`);
}

function checkRequest(name: string, request: string, limit: string | undefined, at: Field): void {
  const [requestAt, mayOvercommit] = [at.to("requests").unnamed(name), isNative(name) && !isHugePages(name)];
  if (limit === undefined) {
    if (!mayOvercommit)
      at.to("limits").required("Limit must be set for non overcommitable resources", `Give ${name} a limit, equal to its request.`);
  } else if (!mayOvercommit && amountOf(request) !== amountOf(limit))
    requestAt.invalid(request, `must be equal to ${name} limit of ${limit}`, `Must equal the limit, which is ${limit}.`);
  else if (amountOf(request) > amountOf(limit))
    requestAt.invalid(
      request,
      `must be less than or equal to ${name} limit of ${limit}`,
      `Must not be above the limit, which is ${limit}.`,
    );
}

function checkClaims({ claims }: V1ResourceRequirements, podClaims: string[], list: Field): void {
  const seen = new Set<string>();
  claims?.forEach(({ name, request }, index) => {
    const at = list.to(index);
    if (!at.needs(name)) return;
    const key = request ? `${name}/${request}` : name;
    if (seen.has(name)) at.duplicate(name);
    else {
      at.to("request").matches(request, label);
      if (seen.has(key) || (!request && [...seen].some((other) => other.startsWith(`${name}/`)))) at.duplicate(key);
      seen.add(key);
    }
    if (!podClaims.includes(name)) at.notFound(name, "The pod's resourceClaims has no claim of this name.", podClaims);
  });
}

export function checkResources(resources: V1ResourceRequirements, pod: V1PodSpec, at: Field, checkName = checkContainerResourceName): void {
  const { limits = {}, requests = {} } = resources;
  for (const [key, list] of [
    ["limits", limits],
    ["requests", requests],
  ] as const) {
    for (const [name, quantity] of Object.entries(list)) {
      checkName(name, at.to(key).key(name));
      checkAmount(name, quantity, at.to(key).key(name));
    }
  }
  for (const [name, request] of Object.entries(requests))
    checkRequest(name, request, Object.hasOwn(limits, name) ? limits[name] : undefined, at);
  const names = [...Object.keys(limits), ...Object.keys(requests)];
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory"))
    at.forbidden("HugePages require cpu or memory", "With huge pages, also give cpu or memory.");
  if (resources.claims) checkClaims(resources, pod.resourceClaims?.map(({ name }) => name) ?? [], at.to("claims"));
}

/** The most that the containers need at any one time. Sidecars run beside the init containers after them, and beside the others. */
function totalOf(spec: V1PodSpec, list: "requests" | "limits", name: string): bigint {
  const amountIn = (resources: V1ResourceRequirements | undefined): bigint => amountOf(resources?.[list]?.[name] ?? "0");
  let [sidecars, peak] = [0n, 0n];
  for (const { resources, restartPolicy } of spec.initContainers ?? []) {
    const running = sidecars + amountIn(resources);
    if (restartPolicy === "Always") sidecars = running;
    if (running > peak) peak = running;
  }
  const steady = (spec.containers ?? []).reduce((sum, { resources }) => sum + amountIn(resources), sidecars);
  return steady > peak ? steady : peak;
}

function checkCoversContainers(spec: V1PodSpec, list: "requests" | "limits", amounts: ResourceList, at: Field): void {
  for (const [name, quantity] of Object.entries(amounts)) {
    const total = isPodLevel(name) && (list === "requests" || isHugePages(name)) ? totalOf(spec, list, name) : 0n;
    if (total <= 0n || total <= amountOf(quantity)) continue;
    const needed = printAmount(total, quantity);
    const detail = `must be greater than or equal to aggregate container ${list} of ${needed}`;
    at.to(list).key(name).invalid(quantity, detail, `Must be at least ${needed}, which its containers need together.`);
  }
}

export function checkPodResources(spec: V1PodSpec, at: Field): void {
  if (spec.overhead) checkResources({ limits: spec.overhead }, spec, at.to("overhead"));
  if (!spec.resources) return;
  const own = at.to("resources");
  if (spec.os?.name === "windows") return own.forbidden("may not be set for a windows pod");
  const { limits = {}, requests = {}, claims } = spec.resources;
  if (claims) own.to("claims").forbidden("claims may not be set for Resources at pod-level", "Only a container can use a claim.");
  checkResources(spec.resources, spec, own, checkPodResourceName);
  checkCoversContainers(spec, "requests", requests, own);
  checkCoversContainers(spec, "limits", limits, own);
  spec.containers?.forEach(({ resources }, index) => {
    for (const [name, limit] of Object.entries(resources?.limits ?? {})) {
      if (!Object.hasOwn(limits, name) || amountOf(limit) <= amountOf(limits[name]!)) continue;
      const limitAt = at.alias("resources").to("containers", index).alias(`[${name}]`).alias("limits", "resources", "limits", name);
      limitAt.invalid(limit, `must be less than or equal to pod limits of ${limits[name]}`);
    }
  });
}
