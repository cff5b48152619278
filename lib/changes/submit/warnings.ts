import { environmentNamed } from "@/lib/config/platform-config";
import { narrowed } from "@/lib/manifests/value-changes";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isHelmValues } from "@/lib/model/helm-values";
import type { ResourceAddress } from "@/lib/model/links";
import { refOf } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { describeError, type Verdict } from "@/lib/model/verdict";
import type { Plan, ResolvedItem } from "@/lib/plan/contract";
import { rollbackPaths } from "@/lib/plan/resolve/rollback";
import type { Parts } from "../parts";
import { addressOf, fieldsOf, shareResource, type ChangeItem } from "../record/record";
import { namesIn } from "../text/open-change";
import { requesterOf } from "../text/pull-request";
import { syncerObstacles } from "../text/syncer-obstacles";
import { describeUnchecked } from "../text/verdict";
import type { Tracker } from "../track/tracker";
import { readVersionStatus } from "../version-history";
import type { Version } from "../versions";

export function remarksOf(verdict: Verdict): string[] {
  return [...verdict.warnings.map(describeError), ...describeUnchecked(verdict)];
}

export async function warningsFor(
  { catalog, status }: Parts,
  user: User,
  item: ResolvedItem,
  verdict: Verdict | undefined,
  { removedSyncers = [] }: Plan,
): Promise<string[]> {
  const { environment, root, target, before, after } = item;
  const needsPruning = !after && !removedSyncers.some((key) => key === item.existing?.sourceKey);
  const warnings = syncerObstacles(await status.syncerOf(user, addressOf(item), root), root, needsPruning);
  const { object } = status.observe(addressOf(item));
  if (after && !object && target.namespace) {
    const namespaces = catalog.namespaces(environmentNamed(catalog.config(), environment));
    // A namespace that matches a glob is listed only if it exists or is in use.
    const clusterAnswers = namespaces.some(({ exists }) => exists !== undefined);
    const missing = clusterAnswers && !namespaces.some(({ name, exists }) => exists && name === target.namespace);
    if (missing)
      warnings.push(
        `Namespace ${target.namespace} does not exist in the cluster, and ${target.name} cannot be created there until it does.`,
      );
  }
  if (!before && object) warnings.push(`${target.name} already runs in ${environment} without being in Git. Merging takes it over.`);
  // A release's schema is its chart's, which the proof reports on.
  const unchecked = verdict?.unchecked.filter(({ rule }) => rule !== "schema" || !isHelmValues(target)) ?? [];
  return [...warnings, ...(verdict ? remarksOf({ ...verdict, unchecked }) : [])];
}

async function warningsOnVersion(
  parts: Parts,
  tracker: Tracker,
  action: string,
  address: ResourceAddress,
  version: Version,
): Promise<string[]> {
  const { state, detail } = await readVersionStatus(parts, tracker, address, version);
  // Most old versions have no recorded outcome, and a warning on every rollback would hide the ones that matter.
  return state === "ready" || (state === "unknown" && action === "rollback") ? [] : [detail];
}

/** Judges the values that a promotion or a rollback copies, which need not be those that the cluster runs now. */
export async function versionWarnings(parts: Parts, tracker: Tracker, request: ChangeRequest, { copied }: ResolvedItem): Promise<string[]> {
  if (!copied) return [];
  const environment = request.action === "promote" ? request.from : request.environment;
  return warningsOnVersion(parts, tracker, request.action, { environment, ...refOf(copied.resource) }, copied);
}

/** The same for an open promotion or rollback whose values a new change takes over. */
export async function combinedVersionWarnings(parts: Parts, tracker: Tracker, user: User, item: ChangeItem): Promise<string[]> {
  const { action, origin, environment, target, after } = item;
  if (!origin || !after) return [];
  const own = parts.declarations.get(environment, target);
  const judged = own && action === "promote" ? parts.declarations.counterpart(own, origin) : own;
  if (!judged) return [];
  const address = { environment: judged.environment, ...refOf(judged.resource) };
  const paths = action === "promote" ? narrowed(fieldsOf(item)).map(({ path }) => path) : rollbackPaths;
  const warnings = await warningsOnVersion(parts, tracker, action, address, { resource: after, paths });
  // Whoever combines needs no right in the environment that the version comes from.
  const maySee = await parts.catalog.allows(user, "list", address);
  return maySee ? warnings : warnings.map(() => `This version is not known to be ready in ${address.environment}.`);
}

/** An external change locks nothing, so both can be open at once. */
export function externalWarnings(tracker: Tracker, items: ChangeItem[]): string[] {
  return tracker
    .all()
    .filter(({ pull, record }) => record.isExternal && pull.state === "open" && shareResource({ items }, record))
    .map(({ pull, record }) => {
      const other = `Pull request #${pull.number} by ${requesterOf(record)} is open, and also changes ${namesIn(items, record)}.`;
      return `${other} Whichever is merged second may conflict with the first, or undo it.`;
    });
}
