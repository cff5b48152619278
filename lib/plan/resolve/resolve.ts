import { deepEqual } from "fast-equals";
import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { groupOf, keyOf, refOf, valueAt, type Path, type Resource } from "@/lib/model/resource";
import { describeResource } from "@/lib/render/identity";
import { withHashes } from "@/lib/render/kustomize/generated-names";
import type { PlanItem, PlanSource, Resolution, ResolvedItem } from "../contract";
import { checkDepth, checkEditableFields, checkImages, checkNotSecret, checkWritable, invalid, offeredKinds } from "../limits";
import { resolveCreate } from "./create";
import { findExisting, kindsRendered, type Existing, type Lookup } from "./lookup";
import { resolvePromotion } from "./promotion";
import { resolveRollback } from "./rollback";

function kindOf(request: ChangeRequest): Pick<Target, "kind" | "group"> {
  if (request.action !== "create") return request.target;
  for (const path of [["apiVersion"], ["kind"], ["metadata", "name"]]) {
    const value = valueAt(request.resource, path);
    if (typeof value !== "string" || !value)
      throw invalid(path, `The resource needs ${path.join(".")}, as text.`, "Give the whole resource.", "FieldValueRequired");
  }
  return { kind: request.resource.kind, group: groupOf(request.resource.apiVersion) };
}

/** `prod/eu` is the cluster `eu` of the environment `prod`. */
function destinationOf({ config }: PlanSource, request: ChangeRequest): { environment: Environment; cluster?: string } {
  const [name, ...cluster] = request.environment.split("/");
  return { environment: environmentNamed(config, name!), cluster: cluster.join("/") || undefined };
}

async function kindsFor(lookup: Lookup, environment: Environment, request: ChangeRequest): Promise<KindSchema[]> {
  if (!lookup.schemaOf) return offeredKinds(kindOf(request), lookup.kinds);
  if (request.action === "create") return [await lookup.schemaOf(request.resource.apiVersion, request.resource.kind)];
  return kindsRendered(lookup, request.action === "promote" ? environmentNamed(lookup.config, request.from) : environment, request.target);
}

async function resolveItem(source: Lookup, request: ChangeRequest): Promise<ResolvedItem> {
  const { environment, cluster } = destinationOf(source, request);
  const lookup = { ...source, cluster, kinds: await kindsFor(source, environment, request) };
  if (request.action === "create") return resolveCreate(lookup, environment, request.resource);
  const found: Existing & Pick<ResolvedItem, "after" | "copied"> =
    request.action === "promote"
      ? await resolvePromotion(lookup, environment, request)
      : await findExisting(lookup, environment, request.target);
  if (request.action === "update") found.after = applyMergePatch(found.resource, request.patch);
  if (request.action === "rollback") Object.assign(found, await resolveRollback(lookup, environment, found, request.to));
  const { rendered, kind, resource: before, copied, copies } = found;
  // A hash is never asked for: it follows from the content that it stands for.
  const after = found.after && withHashes(found.after, rendered.generatedNames, copied?.generatedNames);
  if (after) checkEditableFields(before, after);
  return {
    environment: environment.name,
    target: refOf(before),
    root: rendered.root,
    kind,
    before,
    after,
    existing: rendered,
    copies,
    copied,
  };
}

/** Two requests can name one resource in different ways, so this is known only once they are resolved. */
function checkDistinct(items: ResolvedItem[]): void {
  const keys = items.map(({ environment, target, existing }) => `${environment} ${existing?.cluster} ${keyOf(target)}`);
  const item = keys.findIndex((key, position) => keys.indexOf(key) < position);
  if (item < 0) return;
  const message = `${describeResource(items[item]!.target)} in ${items[item]!.environment} is in this change twice.`;
  throw new PortalError("invalid", { message, remedy: "Put all of its fields in one item.", extensions: { item } });
}

/** Finds each request's target, and its rendered value before and after. Throws `not-found`, `invalid` or `refused`. */
export async function resolveRequests(source: PlanSource, requests: ChangeRequest[]): Promise<Resolution> {
  const kinds = requests.flatMap((request) => {
    checkDepth(request);
    checkWritable(request);
    destinationOf(source, request);
    checkNotSecret(kindOf(request));
    return source.schemaOf ? [] : offeredKinds(kindOf(request), source.kinds);
  });
  const index = await source.repository.indexAt(source.commit, source.config, [...new Set(kinds.map(({ group }) => group))]);
  const items: ResolvedItem[] = [];
  for (const request of requests) items.push(await resolveItem({ ...source, index }, request));
  checkDistinct(items);
  for (const item of items) checkImages(source.config, item);
  return { ...source, index, items };
}

/** The values to validate. The schema has no `sops` field, and an error about it would hide the planner's refusal to edit such a file. */
export function valuesToValidate({ before, after }: PlanItem): [before: Resource | undefined, after: Resource | undefined] {
  const plain = (resource: Resource | undefined): Resource | undefined =>
    before && resource ? applyMergePatch(resource, { sops: null }) : resource;
  return [plain(before), plain(after)];
}

/** The fields that are to keep a value which Git does not tell. */
export function unknownFieldsOf({ existing, before, after }: ResolvedItem): Path[] | undefined {
  return existing?.unknownFields?.filter((path) => deepEqual(valueAt(before, path), valueAt(after, path)));
}
