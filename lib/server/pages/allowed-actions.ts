// What a page may offer, with the rights that it has to follow while it is open.
import type { OfferedKind } from "@/lib/catalog/contract";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { ResourceAddress } from "@/lib/model/links";
import type { CheckedRight } from "@/lib/model/right";
import type { User } from "@/lib/model/user";
import type { Portal } from "../contract";
import { environmentAfter } from "../rights";

/** The kinds that the user is known to be allowed to create in at least one namespace. */
export async function kindsToCreate(
  portal: Portal,
  user: User,
  kinds = portal.catalog.kinds(),
): Promise<{ creatable: OfferedKind[]; rights: CheckedRight[] }> {
  const rights = await Promise.all(kinds.map(({ group, kind }) => portal.rights.checkBriefly(user, { to: "create", group, kind })));
  return { creatable: kinds.filter((_kind, index) => rights[index]!.allowed), rights };
}

/** The next environment, if the user is known to be allowed to change the resource's counterpart there, or to create one. */
export async function promotionTarget(
  { catalog, rights }: Portal,
  user: User,
  address: ResourceAddress,
): Promise<{ promoteTo?: string; rights: CheckedRight[] }> {
  const checked = await rights.checkBriefly(user, { to: "promote", ...address });
  return { promoteTo: checked.allowed ? environmentAfter(catalog, address.environment)?.name : undefined, rights: [checked] };
}

export function rightsHeldAt({ name, ...scope }: ResourceAddress, verbs: ("list" | "propose")[]): CheckedRight[] {
  return verbs.map((to) => ({ right: { to, ...scope }, allowed: true }));
}

/** The right to propose in each place that a form offers. */
export function rightsOfForm({ group, kind }: OfferedKind, { environments }: FormSetup): CheckedRight[] {
  return environments.flatMap(({ name: environment, namespaces, allowsOtherNamespaces }) => {
    const places = allowsOtherNamespaces || namespaces.length === 0 ? [""] : namespaces.map(({ name }) => name);
    return places.map((namespace) => ({ right: { to: "propose", environment, group, kind, namespace }, allowed: true }));
  });
}
