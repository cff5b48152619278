import type { AccessScope, Catalog, OfferedKind } from "@/lib/catalog/contract";
import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { groupOf, valueAt, withGroup, type Path } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import type { Declarations } from "@/lib/render/contract";
import { defaultNamespace } from "@/lib/render/identity";
import { addressOf, type ChangeItem, type ChangeRecord } from "./record/record";

/** The resource as the request names it, which is not yet known to exist or even to be well formed. */
export function namedIn(request: ChangeRequest): { group?: string; kind: string; namespace: string; name: string } {
  if (request.action !== "create") return { ...request.target, namespace: request.target.namespace ?? "" };
  const textAt = (...path: Path): string => {
    const value = valueAt(request.resource, path);
    return typeof value === "string" ? value.slice(0, 300) : "";
  };
  const group = groupOf(textAt("apiVersion")) || undefined;
  return { group, kind: textAt("kind"), namespace: textAt("metadata", "namespace"), name: textAt("metadata", "name") };
}

export function offeredKind(catalog: Catalog, { kind, group }: { kind: string; group?: string }): OfferedKind {
  const found = catalog.findKind(kind, group);
  if (found) return found;
  const message = kind ? `The portal does not offer ${kind}${group ? ` in ${group}` : ""}.` : "The resource has no kind.";
  const plain = `Choose one of: ${catalog
    .kinds()
    .map((offer) => withGroup(offer.kind, offer.group))
    .join(", ")}.`;
  const errors = [{ field: "kind", reason: "FieldValueNotSupported", message, path: ["kind"], plain }];
  throw new PortalError("invalid", { field: "kind", message, remedy: plain, errors });
}

function refusal(verb: "list" | "propose", { environment, kind, namespace }: AccessScope): PortalError {
  const where = `${namespace ? `in namespace ${namespace}` : "across all namespaces"} of ${environment}`;
  const message = `You may not ${verb === "list" ? "see" : "propose changes to"} ${kind} resources ${where}.`;
  return new PortalError("forbidden", { message, remedy: `Ask your platform team for a role with the verb "${verb}" there.` });
}

export async function requireRight(catalog: Catalog, user: User, verb: "list" | "propose", scope: AccessScope): Promise<void> {
  if (!(await catalog.allows(user, verb, scope))) throw refusal(verb, scope);
}

/** Runs before the repository is read, so that no later message can tell a stranger what is in it. */
export async function authorise(catalog: Catalog, user: User, request: ChangeRequest): Promise<ResourceAddress> {
  const { environment } = request;
  environmentNamed(catalog.config(), environment);
  const named = namedIn(request);
  const { group, namespaced } = offeredKind(catalog, named);
  const namedWithin = environmentNamed(catalog.config(), request.action === "promote" ? request.from : environment);
  const namespace = namespaced ? named.namespace || (defaultNamespace(namedWithin) ?? "") : "";
  const address = { ...named, environment, group, namespace };
  await requireRight(catalog, user, request.action === "promote" ? "list" : "propose", { ...address, environment: namedWithin.name });
  return address;
}

/** The first is blank, and stands for all namespaces. A right there makes the other access reviews needless. */
export function everyNamespaceOf(catalog: Catalog, environment: Environment): string[] {
  return ["", ...catalog.namespaces(environment).map(({ name }) => name)];
}

/** Where a resource may land when it is promoted: its counterpart's namespace or, without one, any of that environment's. */
export function promotionNamespaces(catalog: Catalog, declarations: Declarations, source: ResourceAddress, to: Environment): string[] {
  const declared = declarations.get(source.environment, source);
  const counterpart = declared && declarations.counterpart(declared, to.name);
  return counterpart ? [counterpart.resource.metadata.namespace ?? ""] : everyNamespaceOf(catalog, to);
}

/** A promotion names its source, so where it lands is known only from the index. */
export async function authoriseDestination(
  catalog: Catalog,
  declarations: Declarations,
  user: User,
  from: string,
  address: ResourceAddress,
): Promise<void> {
  const to = environmentNamed(catalog.config(), address.environment);
  const namespaces = promotionNamespaces(catalog, declarations, { ...address, environment: from }, to);
  for (const namespace of namespaces) if (await catalog.allows(user, "propose", { ...address, namespace })) return;
  const remedy = 'Ask your platform team for a role with the verb "propose" there.';
  throw new PortalError("forbidden", { message: `You may not promote ${address.name} to ${address.environment}.`, remedy });
}

export async function mayForAll(catalog: Catalog, user: User, verb: "list" | "propose", { items }: ChangeRecord): Promise<boolean> {
  return (await Promise.all(items.map((item) => catalog.allows(user, verb, addressOf(item))))).every(Boolean);
}

/** The author of an external change is an account on the forge, which grants nothing here. */
const isRequester = (user: User, { requester, isExternal }: ChangeRecord): boolean =>
  !isExternal && (user.local === true || requester.name === user.name);

export function isTheirs({ name, login = name }: User, { requester, isExternal }: ChangeRecord): boolean {
  return isExternal ? requester.login?.toLowerCase() === login.toLowerCase() : requester.name === name;
}

export async function mayWithdraw(catalog: Catalog, user: User, record: ChangeRecord): Promise<boolean> {
  return isRequester(user, record) && mayForAll(catalog, user, "propose", record);
}

/** A directory that does not render may hold anyone's resources, and its error may quote them. */
async function maySeeAllOf(catalog: Catalog, user: User, environment: string): Promise<boolean> {
  const answers = catalog.kinds().map(({ group, kind }) => catalog.allows(user, "list", { environment, group, kind, namespace: "" }));
  return answers.length > 0 && (await Promise.all(answers)).every(Boolean);
}

/** A pipeline that may only propose can still follow what it proposed. */
export async function maySee(catalog: Catalog, user: User, record: ChangeRecord, item: ChangeItem): Promise<boolean> {
  if (item.unwatched && !item.unwatched.plural) return maySeeAllOf(catalog, user, item.environment);
  const address = { ...addressOf(item), plural: item.unwatched?.plural };
  return (await catalog.allows(user, "list", address)) || (isRequester(user, record) && catalog.allows(user, "propose", address));
}
