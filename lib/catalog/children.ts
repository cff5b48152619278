// A Microservice is admitted, and its Deployment or pods are refused later. So the children are checked too, as the operator would make them.
import { deepEqual } from "fast-equals";
import { builtInKind } from "@/lib/config/built-in-kinds";
import { parseOperatorSettings, type OperatorSettings } from "@/lib/config/operator-settings";
import { startsWith } from "@/lib/model/json-walk";
import { kindWithoutSchema, type KindSchema } from "@/lib/model/kind-schema";
import { formatPath, groupOf, isJsonObject, valueAt, versionOf, type Resource } from "@/lib/model/resource";
import { noFindings, wholeResource, type Admission, type FieldError } from "@/lib/model/verdict";
import { ownersOfPod } from "@/lib/policy/add-ons/workloads";
import type { PolicyResult } from "@/lib/policy/engine";
import { childrenOf } from "@/lib/workload/children";
import type { Child, Microservice } from "@/lib/workload/kinds";
import { responsibilityFor, whoCanMend, type Responsibility } from "@/lib/workload/responsibility";
import type { ChangeToReview } from "./add-ons";
import { createValidatorCache } from "./validator-cache";

const cachedValidator = createValidatorCache();
const schemas = new Map<string, KindSchema>();
let defaultSettings: OperatorSettings | undefined;

function schemaOf({ apiVersion, kind }: Resource): KindSchema {
  const names = { group: groupOf(apiVersion), kind, version: versionOf(apiVersion) };
  if (!schemas.has(kind)) schemas.set(kind, builtInKind(names) ?? kindWithoutSchema(names));
  return schemas.get(kind)!;
}

/** `slipway validate` also reviews a resource that its schema refuses, of which the operator would make nothing. */
function isWellFormed(service: Resource | undefined): boolean {
  const { image, port, env = {}, secretEnv = {}, host = "" } = isJsonObject(service?.spec) ? service.spec : {};
  const hasOnly = (map: unknown, holds: (value: unknown) => boolean): boolean => isJsonObject(map) && Object.values(map).every(holds);
  const isText = (value: unknown): boolean => typeof value === "string";
  return (
    [image, host, service?.metadata?.name].every(isText) &&
    typeof port === "number" &&
    hasOnly(env, isText) &&
    hasOnly(secretEnv, isJsonObject)
  );
}

/** The children before and after a change, as JSON. They have no owner reference, since a new service has no UID yet. */
export function childrenAround(values: (Resource | undefined)[], settings: OperatorSettings): [before: Resource[], after: Resource[]] {
  function made(service: Resource | undefined, running?: Resource): Resource[] {
    if (!service || !isWellFormed(service)) return [];
    const placed = { ...service, metadata: { ...service.metadata, namespace: service.metadata.namespace ?? "default" } };
    const children = childrenOf(placed as unknown as Microservice, settings, running);
    return JSON.parse(JSON.stringify(children.map((child) => ({ ...child, metadata: { ...child.metadata, ownerReferences: undefined } }))));
  }
  const before = made(values[0]);
  return [before, made(values[1], before[0])];
}

/** Without the operator's settings, the defaults stand in, and only what the owner's own fields decide is certain. */
export function childChanges({ values, admission, platform }: ChangeToReview): ChangeToReview[] {
  const [before, after] = childrenAround(values, platform?.settings ?? (defaultSettings ??= parseOperatorSettings("")));
  return after.map((child) => ({
    kind: schemaOf(child),
    admission: platform?.admission ?? admission,
    values: [before.find(({ kind }) => kind === child.kind), child],
    assumesSettings: !platform?.settings,
  }));
}

function podOf(deployment: Resource | undefined): Resource | undefined {
  const template = valueAt(deployment, ["spec", "template"]) as Partial<Resource> | undefined;
  const { name = "", namespace } = deployment?.metadata ?? {};
  const ownerReferences = ownersOfPod({ group: "apps", kind: "Deployment", name });
  return (
    template && {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { ...template.metadata, name: `${name}-xxxxx`, namespace, ownerReferences },
      spec: template.spec,
    }
  );
}

export interface ChildResult {
  child: Resource;
  /** The change leaves this child as it was. */
  isUnchanged: boolean;
  result: PolicyResult;
}

export function resultFor({ values: [before, after] }: Pick<ChangeToReview, "values">, result: PolicyResult): ChildResult {
  return { child: after!, isUnchanged: deepEqual(before, after), result };
}

/** What the API server itself would say of each child and of a pod: their kinds' rules, Pod Security and ValidatingAdmissionPolicies. */
export async function admitChildren(children: ChangeToReview[]): Promise<ChildResult[]> {
  async function admit(admission: Admission, before: Resource | undefined, after: Resource): Promise<PolicyResult> {
    const { errors, warnings, unchecked } = (await cachedValidator(schemaOf(after), admission))(before, after);
    // The operator's own HTTPRoute has no misspelt field, so that there is no schema for it is not worth a note.
    const notes = unchecked.filter(({ rule }) => rule !== "schema");
    // The pod is admitted by itself below.
    return { errors, warnings: warnings.filter(({ reason }) => reason !== "PodPolicy"), unchecked: notes };
  }
  const results = children.map(async ({ admission, values }) => resultFor({ values }, await admit(admission, values[0], values[1]!)));
  const [old, pod] = children[0]?.values.map(podOf) ?? [];
  return [
    ...(await Promise.all(results)),
    ...(pod ? [resultFor({ values: [old, pod] }, await admit(children[0]!.admission, undefined, pod))] : []),
  ];
}

/** Pod Security words a finding for its field, which the service's form does not have. */
function placeOf({ kind }: Resource, { reason, path }: FieldError): string {
  const inPod = path.slice(path.lastIndexOf("spec") + 1);
  return reason === "PodSecurity" ? `In its pods, at ${formatPath(inPod)}` : `In its ${kind}`;
}

export function findingFor({ path, party }: Responsibility, reason: string, text: string, message = text): FieldError {
  return { field: formatPath(path), path, reason, message, plain: `${text} ${whoCanMend[party]}` };
}

/** Words the findings about a service's children as findings about the service. One that the change does not cause is only a warning. */
export function aboutService({ values, unknownFields = [] }: ChangeToReview, results: ChildResult[]): PolicyResult {
  const service = values[1] as unknown as Microservice;
  const joined = noFindings();
  const seen = new Set<string>();
  const isNew = (key: string): boolean => seen.size < seen.add(key).size;
  for (const { child, isUnchanged, result } of results) {
    for (const finding of [...result.errors, ...result.warnings].filter(({ plain }) => isNew(plain))) {
      const responsibility = responsibilityFor(service, child as Child, finding.path, finding.message);
      if (unknownFields.some((field) => startsWith(responsibility.path, field))) continue;
      const isError = result.errors.includes(finding);
      const where = responsibility.party === "owner" ? "" : `${placeOf(child, finding)}: `;
      const text = `${where}${finding.plain}${isError && isUnchanged ? " That is so without this change too." : ""}`;
      (isError && !isUnchanged ? joined.errors : joined.warnings).push(findingFor(responsibility, finding.reason, text, finding.message));
    }
    joined.unchecked.push(...result.unchecked.filter(({ rule }) => isNew(rule)).map((note) => ({ ...note, field: wholeResource })));
  }
  return joined;
}
