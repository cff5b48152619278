// Observations of one change, for driving the reducer with no server.
import { fieldsOf, type ChangeItem, type Outcome } from "@/lib/changes/record/record";
import { initialState, reduce } from "@/lib/changes/track/reducer";
import type { ChangeObservation, Effect } from "@/lib/changes/track/state";
import type { Pull } from "@/lib/forge/contract";
import { assess } from "@/lib/health/health";
import type { JsonObject, Resource } from "@/lib/model/resource";

export const mergeCommit = "a".repeat(40);
export const laterCommit = "b".repeat(40);
const mergedAt = "2026-01-01T10:00:00Z";

export function thing(spec: JsonObject, status?: JsonObject, generation = 2): Resource {
  return { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "thing", generation }, spec, status };
}

const [before, after] = [thing({ image: "v1" }), thing({ image: "v2" })];
const target = { group: "example.com", kind: "Thing", namespace: "", name: "thing" };
const update: ChangeItem = { action: "update", environment: "dev", root: "dev", target, before, after };

function pull(state: Pull["state"]): Pull {
  const closed = state === "open" ? {} : { closedAt: mergedAt, mergeCommit: state === "merged" ? mergeCommit : undefined };
  const dates = { createdAt: "2026-01-01T09:00:00Z", updatedAt: closed.closedAt ?? "2026-01-01T09:00:00Z" };
  return {
    number: 1,
    state,
    url: "",
    title: "",
    body: "",
    branch: "slipway/dev/thing/1",
    headCommit: "c",
    ours: true,
    ...dates,
    ...closed,
  };
}

export const pullIs = (state: Pull["state"]): ChangeObservation => ({ type: "pull", pull: pull(state) });

export const commentsSay = (...outcomes: Outcome["stage"][]): ChangeObservation => ({
  type: "comments",
  comments: { readAtUpdate: mergedAt, reports: outcomes.map((stage) => [{ stage, mergeCommit, reached: "observed" }]) },
});

export const mainHas = (effect: Partial<Effect> = {}, item = 0): ChangeObservation => ({
  type: "main",
  item,
  effect: { asOf: mergeCommit, merged: after, ...effect },
});

export function clusterHas(object: Resource | undefined, item = 0): ChangeObservation {
  const assessment = object ? assess(object) : { health: "missing" as const, observed: false };
  return { type: "cluster", item, now: "2026-01-01T10:05:00.000Z", live: { connection: "live", object, ...assessment } };
}

export const clusterIsLost: ChangeObservation = {
  type: "cluster",
  item: 0,
  now: "2026-01-01T10:05:00.000Z",
  live: { connection: "unreachable", health: "unknown", observed: false },
};

/** An open change whose goals are known, after those observations. By default it has one item, which moves `image` from v1 to v2. */
export function changeAfter(observations: ChangeObservation[], items = [update]) {
  const start = initialState(pull("open"), { id: "1", digest: "", requester: { name: "owner" }, patch: "", items });
  const goals = items.map(({ before, after }, item): ChangeObservation => {
    return { type: "goal", item, goal: { before, after, paths: fieldsOf({ before, after }).map(({ path }) => path) } };
  });
  return [...goals, ...observations].reduce(reduce, start);
}

export const items = { update, deletion: { ...update, action: "delete", after: undefined } satisfies ChangeItem };
