import { environmentNamed } from "@/lib/config/platform-config";
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { groupOf, refOf, valueAt, type Resource } from "@/lib/model/resource";
import type { PlanItem, PlanSource, Resolution, ResolvedItem } from "../contract";
import { checkDepth, checkEditableFields, checkImages, checkWritable, invalid, offeredKinds } from "../limits";
import { resolveCreate } from "./create";
import { findExisting, type Existing, type Lookup } from "./lookup";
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

async function resolveItem(lookup: Lookup, request: ChangeRequest): Promise<ResolvedItem> {
  const environment = environmentNamed(lookup.config, request.environment);
  if (request.action === "create") return resolveCreate(lookup, environment, request.resource);
  const found: Existing & Pick<ResolvedItem, "after" | "copied"> =
    request.action === "promote"
      ? await resolvePromotion(lookup, environment, request)
      : await findExisting(lookup, environment, request.target);
  if (request.action === "update") found.after = applyMergePatch(found.resource, request.patch);
  if (request.action === "rollback") Object.assign(found, await resolveRollback(lookup, environment, found, request.to));
  const { rendered, kind, resource: before, after, copied } = found;
  if (after) checkEditableFields(before, after);
  return { environment: environment.name, target: refOf(before), root: rendered.root, kind, before, after, existing: rendered, copied };
}

/** Finds each request's target, and its rendered value before and after. Throws `not-found`, `invalid` or `refused`. */
export async function resolveRequests(source: PlanSource, requests: ChangeRequest[]): Promise<Resolution> {
  const kindsOfRequests = requests.map((request) => {
    checkDepth(request);
    checkWritable(request);
    environmentNamed(source.config, request.environment);
    return offeredKinds(kindOf(request), source.kinds);
  });
  const groups = [...new Set(kindsOfRequests.flat().map(({ group }) => group))];
  const index = await source.repository.indexAt(source.commit, source.config.environments, groups);
  const items: ResolvedItem[] = [];
  for (const [position, request] of requests.entries())
    items.push(await resolveItem({ ...source, index, kinds: kindsOfRequests[position]! }, request));
  for (const item of items) checkImages(source.config, item);
  return { ...source, index, items };
}

/** The values to validate. The schema has no `sops` field, and an error about it would hide the planner's refusal to edit such a file. */
export function valuesToValidate({ before, after }: PlanItem): [before: Resource | undefined, after: Resource | undefined] {
  const plain = (resource: Resource | undefined): Resource | undefined =>
    before && resource ? applyMergePatch(resource, { sops: null }) : resource;
  return [plain(before), plain(after)];
}
