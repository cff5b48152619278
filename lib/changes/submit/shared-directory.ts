import { environmentNamed } from "@/lib/config/platform-config";
import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import type { Resolution, ResolvedItem } from "@/lib/plan/contract";
import { directoryOccupants } from "@/lib/plan/resolve/create";
import { stemOf } from "@/lib/render/index/counterparts";
import type { Parts } from "../parts";

/**
 * A `*` directory is named after its resource, so two teams that choose one name would get one directory, and each would then block the
 * other's promotions. This refuses a new resource in another team's directory, and names nothing of that team. It resolves to a warning
 * when the user may act for both teams.
 */
export async function checkDirectoryOwner({ catalog }: Parts, user: User, resolution: Resolution, item: ResolvedItem): Promise<string[]> {
  const { target, environment, root } = item;
  if (item.before || !target.namespace) return [];
  const occupants = await directoryOccupants(resolution, item);
  const stem = stemOf(target.namespace, environment);
  if (occupants.length === 0 || occupants.some((other) => stemOf(other.namespace, other.environment) === stem)) return [];
  for (const occupant of occupants) {
    if (!(await catalog.allows(user, "propose", { ...target, ...occupant }))) continue;
    const namespaces = catalog.namespaces(environmentNamed(resolution.config, environment));
    const expected = namespaces.find(({ name }) => stemOf(name, environment) === stemOf(occupant.namespace, occupant.environment));
    return expected
      ? [
          `${root} belongs to ${target.name} of ${occupant.namespace}, which would be promoted to this resource rather than to ${expected.name}.`,
        ]
      : [];
  }
  throw new PortalError("name-taken", {
    field: "metadata.name",
    message: `Another team uses the name "${target.name}", and this repository has one directory for each name.`,
    remedy: `Choose another name, such as "${stem || target.namespace}-${target.name}".`,
  });
}
