// Takes a request through its steps in order: resolve, authorise, validate, and then edit and prove.
import { deepEqual } from "fast-equals";
import { joinResults, validateChanges } from "@/lib/catalog/add-ons";
import { environmentNamed } from "@/lib/config/platform-config";
import { isSameResource } from "@/lib/manifests/value-changes";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { hasSchema } from "@/lib/model/kind-schema";
import type { User } from "@/lib/model/user";
import { describeError, type Verdict } from "@/lib/model/verdict";
import type { Plan, Resolution, ResolvedItem } from "@/lib/plan/contract";
import { planChange } from "@/lib/plan/plan";
import { withInheritedMetadata } from "@/lib/plan/resolve/create";
import { resolveRequests, unknownFieldsOf, valuesToValidate } from "@/lib/plan/resolve/resolve";
import { offeredRules } from "../offered-rules";
import type { Parts } from "../parts";
import { addressOf, type ChangeItem } from "../record/record";
import { authoriseDestination, requireRight } from "../rights";
import { childManifests } from "../text/children";
import { about, aboutEach, labelOf, someOf } from "../text/items";
import type { Findings } from "../text/pull-request";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { chartWarnings } from "./chart-output";
import { combinedWith } from "./combine";
import { checkUnchangedSince } from "./conflicts";
import type { AuthorisedList } from "./request-list";
import { checkRoom, checkService, isOperatorProblem, isServiceChange } from "./services";
import { checkDirectoryOwner } from "./shared-directory";
import { combinedVersionWarnings, externalWarnings, versionWarnings, warningsFor } from "./warnings";

export interface Prepared extends Findings {
  plan: Plan;
  /** Those that change or, if none does, all of them. */
  items: ChangeItem[];
}

export async function resolveInPortal(
  { declarations, catalog }: Pick<Parts, "declarations" | "catalog">,
  requests: ChangeRequest[],
  commit: string,
): Promise<Resolution> {
  const source = { repository: declarations.repository, commit, config: catalog.config(), kinds: catalog.kinds() };
  return withInheritedMetadata(await resolveRequests(source, requests));
}

function refuseErrors(items: ResolvedItem[], verdicts: (Verdict | undefined)[]): void {
  const position = verdicts.findIndex((verdict) => verdict?.errors.length);
  if (position < 0) return;
  const { errors } = verdicts[position]!;
  const causes = errors.slice(0, 3).map(describeError);
  const outcome = errors.every(isOperatorProblem) ? "The service would not work as asked." : "The cluster would refuse this.";
  throw new PortalError("invalid", {
    message: about(items[position]!, items, `${outcome} ${causes.join(" ")}`),
    errors,
    extensions: { item: position },
  });
}

/** Throws what the API server or the operator would refuse. An item that changes nothing has no verdict. */
export async function validateItems(
  parts: Pick<Parts, "catalog" | "declarations">,
  resolution: Resolution,
): Promise<(Verdict | undefined)[]> {
  const [{ catalog }, { config, items }] = [parts, resolution];
  const changed = items.filter(({ before, after }) => !deepEqual(before, after));
  const rulesFor = offeredRules(catalog, changed);
  const changes = changed.map(async (item) => ({
    ...(await rulesFor(environmentNamed(config, item.environment), item.kind, isServiceChange(item))),
    values: valuesToValidate(item),
    unknownFields: unknownFieldsOf(item),
  }));
  const ofChanged = await validateChanges(await Promise.all(changes));
  const verdicts = items.map((item) => {
    const verdict = ofChanged[changed.indexOf(item)];
    return verdict?.errors.length === 0 && isServiceChange(item) ? joinResults(verdict, checkService(parts, resolution, item)) : verdict;
  });
  refuseErrors(items, verdicts);
  return verdicts;
}

/** The room in a namespace changes by the minute, so it is checked when a change is proposed, and not each time that main moves. */
async function validateWithRoom(parts: Parts, resolution: Resolution): Promise<(Verdict | undefined)[]> {
  const admitted = await validateItems(parts, resolution);
  const room = await checkRoom(parts, resolution);
  const verdicts = admitted.map((verdict, position) => verdict && joinResults(verdict, room[position]!));
  refuseErrors(resolution.items, verdicts);
  return verdicts;
}

function actionOf(request: ChangeRequest): Pick<ChangeItem, "action" | "origin"> {
  return {
    action: request.action,
    origin: request.action === "promote" ? request.from : request.action === "rollback" ? request.to : undefined,
  };
}

/** Plans requests that `authorise` has let in, at a commit of main. `replaced` is the open change that they name, if any. */
export async function prepare(
  parts: Parts,
  tracker: Tracker,
  user: User,
  { requests, named, combine }: AuthorisedList,
  commit: string,
  replaced?: ChangeState,
): Promise<Prepared> {
  const { declarations, mirror, catalog } = parts;
  await declarations.follow(mirror.head() ?? commit);
  for (const [position, request] of requests.entries())
    if (request.action === "promote") await authoriseDestination(catalog, declarations, user, request.from, named[position]!);

  const resolution = await resolveInPortal(parts, requests, commit);
  const asked = resolution.items;
  for (const item of asked) await requireRight(catalog, user, "propose", addressOf(item));
  await checkUnchangedSince(parts, requests, asked, commit);
  const ownerWarnings: string[] = [];
  for (const item of asked) ownerWarnings.push(...(await checkDirectoryOwner(parts, user, resolution, item)));
  if (combine && replaced) resolution.items = combinedWith(asked, replaced);
  const verdicts = await validateWithRoom(parts, resolution);
  const plan = await planChange(resolution);

  const all = resolution.items.map((resolved, position) => {
    const request = requests[position]!;
    const item: ChangeItem = { ...plan.items[position]!, ...(resolved === asked[position] ? actionOf(request) : { action: "update" }) };
    return { request, resolved, item, verdict: verdicts[position] };
  });
  const changing = all.filter(({ item }) => plan.edits.length > 0 && !isSameResource(item.before, item.after));
  const items = (changing.length > 0 ? changing : all).map(({ item }) => item);
  const leftOut = all.flatMap(({ item }) => (items.includes(item) ? [] : [labelOf(item)]));

  const isFullyRead = (name: string): boolean => !catalog.admission(environmentNamed(resolution.config, name)).unreadableFiles?.length;
  const passed = all
    .filter(({ item, verdict }) => verdict && isFullyRead(item.environment))
    .map(
      ({ resolved: { after, kind, target } }) =>
        `Passes ${after && hasSchema(kind) ? `the ${target.kind} schema and ` : ""}the admission policies that can be checked here`,
    );
  const warnings = await Promise.all(
    changing.map(async ({ request, resolved, verdict }) =>
      (await Promise.all([versionWarnings(parts, tracker, request, resolved), warningsFor(parts, user, resolved, verdict, plan)])).flat(),
    ),
  );
  return {
    plan,
    items,
    checks: [...new Set(passed), ...plan.checks],
    warnings: [
      ...externalWarnings(tracker, items),
      ...ownerWarnings,
      ...(combine && replaced ? await combinedVersionWarnings(parts, tracker, user, replaced.record.items[0]!) : []),
      ...plan.warnings,
      ...(await chartWarnings(parts, plan)),
      ...aboutEach(items, warnings),
      ...(leftOut.length > 0 ? [`Git already has what was asked for ${someOf(leftOut)}, so this change leaves that out.`] : []),
    ],
    files: plan.edits.map(({ path }) => path),
    children: childManifests(
      catalog,
      changing.map(({ resolved }) => resolved),
    ),
  };
}
