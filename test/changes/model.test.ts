// The reducer and the tasks that read Git are real. The forge, main and the cluster are a model, which knows what is true.
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Parts } from "@/lib/changes/parts";
import { branchFor } from "@/lib/changes/record/branch-name";
import { recordForCommit } from "@/lib/changes/record/format";
import { addressOf, digestOf } from "@/lib/changes/record/record";
import { readComments, reportOutcomes } from "@/lib/changes/track/comments";
import { readMain } from "@/lib/changes/track/effect";
import { initialState, reduce } from "@/lib/changes/track/reducer";
import { effectiveRecord, stageOf } from "@/lib/changes/track/stage";
import type { ChangeObservation } from "@/lib/changes/track/state";
import { tasksDue } from "@/lib/changes/track/tasks";
import type { Comment, Pull } from "@/lib/forge/contract";
import { assess } from "@/lib/health/health";
import { changeAfter, items, thing } from "./histories";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

const events = [
  "merge",
  "squash",
  "edit in review",
  "revert",
  "release another",
  "release the same",
  "force-push",
  "sync",
  "report ready",
  "report failure",
  "lose the watch",
  "restore the watch",
  "restart",
  "poll the forge",
  "index",
  "watch",
  "work",
] as const;

interface Commit {
  id: string;
  image: string;
  message: string;
}

function createWorld() {
  const item = items.update;
  const record = { id: "1", digest: digestOf([item]), requester: { name: "owner" }, patch: "", items: [item] };
  const parents = new Map<string, Commit | undefined>();
  const commits = new Map<string, Commit>();
  const historyOf = (id: string | undefined): Commit[] => (id ? [commits.get(id)!, ...historyOf(parents.get(id)?.id)] : []);
  let head = commit(undefined, "v1");
  let indexed = head;
  let onBranch = "v2";
  let mergedImage: string | undefined;
  let pull: Pull = { ...changeAfter([]).pull, branch: branchFor([addressOf(item)], 1) };
  let live = thing({ image: "v1" }, { phase: "Ready", observedGeneration: 1 }, 1);
  let isWatching = true;
  let wasReady = false;
  const comments: Comment[] = [];
  let change = initialState(pull, record);

  function commit(parent: Commit | undefined, image: string, message = "A commit") {
    const made = { id: String(commits.size + 1).padStart(40, "0"), image, message };
    commits.set(made.id, made);
    parents.set(made.id, parent);
    return made;
  }

  const declared = ({ image }: Commit) => ({ resource: thing({ image }) });
  const info = (found?: Commit) => found && { message: found.message, parent: parents.get(found.id)?.id };
  const parts = {
    settings: { publicUrl: "https://portal.example.com" },
    catalog: {
      findKind: () => ({}),
      config: () => ({ environments: [{ name: "dev" }] }),
      validator: async () => (_before: unknown, object: unknown) => ({ object }),
    },
    mirror: {
      refresh: async () => ({ head: head.id }),
      readPullHead: async () => ({ intact: onBranch === "v2" }),
      isAncestor: async (id: string, of: string) => historyOf(of).some((each) => each.id === id),
      readCommit: async (id: string) => info(commits.get(id)),
      findCommit: async (id: string, text: string) => info(historyOf(id).find(({ message }) => message.includes(text))),
    },
    declarations: {
      repository: { objects: { treeAt: async () => ({ differencesFrom: async () => [] }) } },
      state: () => ({ commit: indexed.id, failures: [] }),
      get: () => declared(indexed),
      find: async (_environment: string, _target: unknown, id: string) => declared(commits.get(id)!),
      async history(_environment: string, _target: unknown, { since }: { since: string }) {
        const later = historyOf(indexed.id).filter((each) => !historyOf(since).includes(each));
        const changing = later.filter(({ id, image }) => parents.get(id)?.image !== image);
        return changing.map((each) => ({ commit: each.id, title: each.message, ...declared(each) }));
      },
    },
    forge: {
      comments: async () => comments,
      putComment: async (_number: number, body: string) => (comments[0] = { id: 1, body, ours: true, createdAt: "", updatedAt: "" }),
    },
  } as unknown as Parts;

  const handle = { current: () => change, observe: (observation: ChangeObservation) => void (change = reduce(change, observation)) };

  function watch() {
    const seen = isWatching ? { connection: "live", object: live, ...assess(live) } : { connection: "unreachable", health: "unknown" };
    handle.observe({ type: "cluster", item: 0, live: seen as never, now: new Date().toISOString() });
  }

  async function work() {
    const tasks = { comments: readComments, main: readMain, report: reportOutcomes };
    for (const task of tasksDue(change, { indexedCommit: indexed.id, forgeAnswers: true, mayPublish: false })) {
      if (task in tasks) await tasks[task as keyof typeof tasks](parts, handle);
      // The tracker reads the cluster whenever a change's state moves.
      watch();
    }
  }

  function merge(message: string) {
    if (pull.state !== "open") return;
    head = commit(head, (mergedImage = onBranch), message);
    const closedAt = new Date().toISOString();
    pull = { ...pull, state: "merged", mergeCommit: head.id, closedAt, updatedAt: closedAt };
  }

  const report = (phase: string) => void (live = { ...live, status: { phase, observedGeneration: live.metadata.generation! } });
  const steps: Record<(typeof events)[number], () => unknown> = {
    merge: () => merge("Merge the pull request"),
    squash: () => merge(`Update thing\n\n${recordForCommit(record)}`),
    "edit in review": () => pull.state === "open" && (onBranch = "v2.1"),
    revert: () => (head = commit(head, parents.get(head.id)?.image ?? "v1")),
    "release another": () => (head = commit(head, "v3")),
    "release the same": () => (head = commit(head, "v2")),
    "force-push": () => (head = commit(parents.get(head.id), parents.get(head.id)?.image ?? "v1")),
    sync: () => live.spec!.image !== head.image && (live = thing({ image: head.image }, live.status, live.metadata.generation! + 1)),
    "report ready": () => report("Ready"),
    "report failure": () => report("Failed"),
    "lose the watch": () => ((isWatching = false), watch()),
    "restore the watch": () => ((isWatching = true), watch()),
    restart: () => (change = initialState(pull, record)),
    "poll the forge": () => (handle.observe({ type: "pull", pull }), watch()),
    index: () => (indexed = head),
    watch,
    work,
  };

  return {
    change: () => change,
    async happen(event: (typeof events)[number]) {
      vi.advanceTimersByTime(11_000);
      await steps[event]();
      const { spec, status, metadata } = live;
      wasReady ||= spec!.image === mergedImage && status!.phase === "Ready" && status!.observedGeneration === metadata.generation;
    },
    facts: () => ({ wasReady, mergedImage }),
  };
}

// Uniformly random events would seldom get as far as ready, so the ordinary ones are more frequent.
const ordinary = fc.constantFrom(...(["merge", "squash", "sync", "report ready", "poll the forge", "index", "watch", "work"] as const));
const history = fc.array(fc.oneof(ordinary, fc.constantFrom(...events)), { minLength: 10, maxLength: 60 });
const catchUp = ["restore the watch", "sync", "report ready", "poll the forge", "index", "work", "work", "work", "work"] as const;

test("in any history, ready means that the cluster had the merged values and was healthy at that generation", async () => {
  const endings = new Map<string, number>();
  const holds = async (happenings: (typeof events)[number][]) => {
    const world = createWorld();
    for (const event of [...happenings, ...catchUp]) {
      await world.happen(event);
      if (stageOf(world.change()) !== "ready") continue;
      expect(world.facts().wasReady).toBe(true);
      expect(effectiveRecord(world.change()).items[0].after!.spec!.image).toBe(world.facts().mergedImage);
    }
    // Once everything has caught up, no merged change is still waiting.
    const stage = stageOf(world.change());
    expect(["merged", "synced"]).not.toContain(stage);
    endings.set(stage, (endings.get(stage) ?? 0) + 1);
  };
  await fc.assert(fc.asyncProperty(history, holds), { seed: 11, numRuns: 3_000 });
  for (const stage of ["ready", "failed", "superseded"]) expect(endings.get(stage)).toBeGreaterThan(100);
});
