// Takes a request through its steps in order: resolve, authorise, validate, and then edit and prove.
import { deepEqual } from "fast-equals";
import { validateChanges } from "@/lib/catalog/add-ons";
import { environmentNamed } from "@/lib/config/platform-config";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { hasSchema } from "@/lib/model/kind-schema";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Verdict } from "@/lib/model/verdict";
import type { Plan, Resolution } from "@/lib/plan/contract";
import { planChange } from "@/lib/plan/plan";
import { withInheritedMetadata } from "@/lib/plan/resolve/create";
import { resolveRequests, valuesToValidate } from "@/lib/plan/resolve/resolve";
import type { Parts } from "../parts";
import { addressOf } from "../record/record";
import { authoriseDestination, requireRight } from "../rights";
import type { Findings } from "../text/pull-request";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { combinedWith } from "./combine";
import { checkUnchangedSince } from "./conflicts";
import { checkDirectoryOwner } from "./shared-directory";
import { versionWarnings, warningsFor } from "./warnings";

export interface Prepared extends Findings {
  plan: Plan;
}

export async function resolveInPortal(
  { declarations, catalog }: Pick<Parts, "declarations" | "catalog">,
  requests: ChangeRequest[],
  commit: string,
): Promise<Resolution> {
  const source = { repository: declarations.repository, commit, config: catalog.config(), kinds: catalog.kinds() };
  return withInheritedMetadata(await resolveRequests(source, requests));
}

/** Throws what the API server would refuse. An item that changes nothing has no verdict. */
export async function validateItems({ catalog }: Pick<Parts, "catalog">, { config, items }: Resolution): Promise<(Verdict | undefined)[]> {
  const changed = items.filter(({ before, after }) => !deepEqual(before, after));
  const changes = changed.map(async (item) => {
    const [environment, { kind }] = [environmentNamed(config, item.environment), item];
    const validate = await catalog.validator(environment, kind);
    return { kind, admission: catalog.admission(environment), validate, values: valuesToValidate(item) };
  });
  const verdicts = await validateChanges(await Promise.all(changes));
  return items.map((item) => {
    const verdict = verdicts[changed.indexOf(item)];
    if (!verdict) return undefined;
    const { errors } = verdict;
    if (errors.length === 0) return verdict;
    const causes = errors.slice(0, 3).map(({ field, plain }) => (field ? `${field}: ${plain}` : plain));
    throw new PortalError("invalid", { message: `The cluster would refuse this. ${causes.join(" ")}`, errors });
  });
}

/** Plans a request that `authorise` has let in, at a commit of main. `replaced` is the open change that it names, if any. */
export async function prepare(
  parts: Parts,
  tracker: Tracker,
  user: User,
  request: ChangeRequest,
  named: ResourceAddress,
  commit: string,
  replaced?: ChangeState,
): Promise<Prepared> {
  const { declarations, mirror, catalog } = parts;
  await declarations.follow(mirror.head() ?? commit);
  if (request.action === "promote") await authoriseDestination(catalog, declarations, user, request.from, named);

  const resolution = await resolveInPortal(parts, [request], commit);
  const ownerWarnings: string[] = [];
  for (const item of resolution.items) {
    await requireRight(catalog, user, "propose", addressOf(item));
    await checkUnchangedSince(parts, request, item, commit);
    ownerWarnings.push(...(await checkDirectoryOwner(parts, user, resolution, item)));
  }
  if (request.combine && replaced) resolution.items = resolution.items.map((item) => combinedWith(item, replaced));
  const verdicts = await validateItems(parts, resolution);
  const plan = await planChange(resolution);

  const isFullyRead = (name: string): boolean => !catalog.admission(environmentNamed(resolution.config, name)).unreadableFiles?.length;
  const validated = resolution.items.filter(({ environment }, position) => verdicts[position] && isFullyRead(environment));
  const passed = validated.map(
    ({ after, target, kind }) =>
      `Passes ${after && hasSchema(kind) ? `the ${target.kind} schema and ` : ""}the admission policies that can be checked here`,
  );
  const warnings = await Promise.all(
    (plan.edits.length > 0 ? resolution.items : []).flatMap((item, position) => [
      versionWarnings(parts, tracker, request, item),
      warningsFor(parts, user, item, verdicts[position]),
    ]),
  );
  return {
    plan,
    checks: [...new Set(passed), ...plan.checks],
    warnings: [...ownerWarnings, ...plan.warnings, ...warnings.flat()],
    files: plan.edits.map(({ path }) => path),
  };
}
