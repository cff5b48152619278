// Joins a resource's commits with the changes that made them, and with what its cluster runs.
import { environmentNamed } from "@/lib/config/platform-config";
import type { HistoryEntry, VersionStatus } from "@/lib/model/change";
import type { ResourceAddress } from "@/lib/model/links";
import type { Resource } from "@/lib/model/resource";
import { mostRevisions, type Revision } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import { rollbackPaths } from "@/lib/plan/resolve/rollback";
import type { Parts } from "./parts";
import { addressKey, fieldsOf, itemKey } from "./record/record";
import { offeredKind } from "./rights";
import { requesterOf } from "./text/pull-request";
import { titleFor } from "./text/title";
import { effectiveRecord } from "./track/stage";
import type { ChangeState } from "./track/state";
import type { Tracker } from "./track/tracker";
import { isRunningReady, statusOfVersion, type Deployed, type Version } from "./versions";
import { visiblePartOf, visibleTo } from "./visible";

/** After this long, the outcomes that the forge has not given yet count as unknown. */
const forgeTimeoutMs = 3_000;

type Defaulter = (resource: Resource) => Resource;

function positionIn({ record }: ChangeState, address: ResourceAddress): number {
  return record.items.findIndex((item) => itemKey(item) === addressKey(address));
}

/** The resource's merged changes, by their merge commit. */
async function mergedChanges(tracker: Tracker, address: ResourceAddress): Promise<Map<string, ChangeState>> {
  const known = (): ChangeState[] => tracker.all().filter((change) => change.pull.mergeCommit && positionIn(change, address) >= 0);
  const reading = tracker.pulls.firstReading.then(() => Promise.all(known().map(({ pull }) => tracker.refreshed(pull.number))));
  await withTimeout<unknown>(forgeTimeoutMs, reading, undefined);
  return new Map(
    known().flatMap((change) => (change.review?.merge?.commits ?? [change.pull.mergeCommit!]).map((commit) => [commit, change])),
  );
}

function changeEvidence(change: ChangeState, address: ResourceAddress): Deployed["change"] {
  const position = positionIn(change, address);
  const paths = fieldsOf(effectiveRecord(change).items[position]!).map(({ path }) => path);
  return { id: change.pull.number, paths, outcome: change.items[position]!.outcome };
}

/** Gives a resource its defaults, so that it can be compared with a live object. */
async function defaulterFor({ catalog }: Parts, address: ResourceAddress): Promise<Defaulter> {
  const validate = await catalog.validator(environmentNamed(catalog.config(), address.environment), offeredKind(catalog, address));
  return (resource) => validate(undefined, resource).object;
}

function deployedAt(address: ResourceAddress, revisions: Revision[], changes: Map<string, ChangeState>, stored: Defaulter): Deployed[] {
  return revisions.map(({ commit, at, resource }) => {
    const change = changes.get(commit);
    // After a rebase, the outcome is about the last of the pull request's versions only.
    const isLast = change && revisions.find((each) => changes.get(each.commit) === change)?.commit === commit;
    return { at, resource: resource && stored(resource), change: isLast ? changeEvidence(change, address) : undefined };
  });
}

/** Whether a version worked at that address. The caller must have checked the user's rights to the resource. */
export async function readVersionStatus(
  parts: Parts,
  tracker: Tracker,
  address: ResourceAddress,
  declared: Version,
): Promise<VersionStatus> {
  const { environment, ...ref } = address;
  const stored = await defaulterFor(parts, address);
  const version = { ...declared, resource: stored(declared.resource) };
  await parts.status.observe(address).reading;
  const live = parts.status.observe(address);
  // Each revision may cost a build, which the usual promotion is spared.
  if (isRunningReady(version, live)) return statusOfVersion(version, { environment, live, history: [] });
  const [revisions, changes] = await Promise.all([
    parts.declarations.history(environment, ref, { limit: mostRevisions }),
    mergedChanges(tracker, address),
  ]);
  return statusOfVersion(version, {
    environment,
    live: parts.status.observe(address),
    history: deployedAt(address, revisions, changes, stored),
  });
}

export async function describeRevisions(
  parts: Parts,
  tracker: Tracker,
  user: User,
  address: ResourceAddress,
  revisions: Revision[],
): Promise<HistoryEntry[]> {
  const changes = await mergedChanges(tracker, address);
  const history = deployedAt(address, revisions, changes, await defaulterFor(parts, address));
  await parts.status.observe(address).reading;
  const evidence = { environment: address.environment, live: parts.status.observe(address), history };
  const entries = revisions.map(async (revision, position): Promise<HistoryEntry> => {
    const { resource } = history[position]!;
    const status = resource && statusOfVersion({ resource, paths: rollbackPaths }, evidence);
    const change = changes.get(revision.commit);
    const visible = change && (await visibleTo(parts.catalog, user, change));
    if (!change || !visible?.positions.length) return { ...revision, status };
    const title = titleFor(visiblePartOf(visible), change);
    return { ...revision, status, change: { id: change.pull.number, title, requester: requesterOf(change.record) } };
  });
  return Promise.all(entries);
}
