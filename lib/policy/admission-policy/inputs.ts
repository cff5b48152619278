// The variables that a policy's expressions can read.
// A value that only the cluster knows is Undecidable, which makes a rule unchecked only when the result depends on it.
import { deepEqual } from "fast-equals";
import { fromJson } from "@/lib/cel/json";
import { Undecidable, type Slot } from "@/lib/cel/values";
import type { Resource } from "@/lib/model/resource";
import { namespaceNameLabel } from "../match";
import type { RequestAttributes } from "../request";

export const inputNames = ["object", "oldObject", "request", "namespaceObject", "authorizer", "params", "variables"];

const requester = new Undecidable("It depends on who applies the change, which is the syncer and not you.");
const setByServer = new Undecidable("It reads metadata that the API server sets.");

export function unknownNamespace(name: string): string {
  return `It depends on the namespace "${name}", whose labels and annotations are not known here.`;
}

function generationOf({ resource, previous }: RequestAttributes): unknown {
  if (!previous) return 1;
  const { generation } = previous.metadata;
  if (generation === undefined) return setByServer;
  return deepEqual({ ...resource, metadata: null }, { ...previous, metadata: null }) ? generation : generation + 1;
}

function asAdmitted(resource: Resource | undefined, request: RequestAttributes, version: string, generation: unknown): unknown {
  if (!resource) return null;
  const { uid = setByServer, creationTimestamp = setByServer, resourceVersion = setByServer } = request.previous?.metadata ?? {};
  const assigned = { uid, creationTimestamp, managedFields: setByServer, resourceVersion: request.previous && resourceVersion, generation };
  return {
    ...resource,
    apiVersion: request.group ? `${request.group}/${version}` : version,
    metadata: { ...resource.metadata, ...assigned, namespace: request.namespace || undefined },
  };
}

function namespaceObject({ namespace: name }: RequestAttributes, known: Resource | undefined): unknown {
  if (!name) return null;
  const unknown = new Undecidable(unknownNamespace(name));
  if (!known) return { metadata: { name, labels: unknown, annotations: unknown }, spec: unknown, status: unknown };
  const metadata = { ...known.metadata, labels: { ...known.metadata.labels, [namespaceNameLabel]: name } };
  return { metadata, spec: known.spec ?? { finalizers: ["kubernetes"] }, status: known.status ?? { phase: "Active" } };
}

/** What is known of the AdmissionRequest, apart from its objects. */
export function reviewOf(request: RequestAttributes, version: string): object {
  const { group, kind, plural: resource, name, operation } = request;
  return {
    kind: { group, version, kind },
    resource: { group, version, resource },
    requestKind: { group, version: request.version, kind },
    requestResource: { group, version: request.version, resource },
    name,
    namespace: request.namespace || undefined,
    operation,
    dryRun: false,
  };
}

/** The values of `inputNames` that come before `params`, with the objects in the version that the policy matched. */
export function inputsFor(request: RequestAttributes, version: string, namespace: Resource | undefined): Slot[] {
  const { previous } = request;
  const review = { ...reviewOf(request, version), userInfo: requester, options: requester };
  const object = asAdmitted(request.resource, request, version, generationOf(request));
  const oldObject = asAdmitted(previous, request, version, previous?.metadata.generation ?? setByServer);
  return [object, oldObject, review, namespaceObject(request, namespace), requester].map(fromJson);
}
