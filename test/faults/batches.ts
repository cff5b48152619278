// Batches and single changes that compete for a few resources, on two replicas.
import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { recordInBody } from "@/lib/changes/record/format";
import { git } from "@/lib/git/git";
import type { Change } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";
import { batch, create, inGitea } from "@/test/changes/support";
import type { startSite } from "./site";

export type Ask = <Answer>(replica: number, path: string, body?: object, method?: string) => Promise<{ status: number; answer: Answer }>;

const contested = ["a", "b", "c", "d", "e"].map((letter) => `contested-${letter}`);
/** Each pair goes to the two replicas at once. A digit is a position in `contested`. */
const pairs = [
  ["01", "12"],
  ["234", "4"],
  ["03", "31"],
  ["2", "0124"],
];

export function contestResources({ gitea, repository }: Awaited<ReturnType<typeof startSite>>, ask: Ask) {
  const forge = inGitea(gitea, repository);
  const answers = new Map<string, number>();
  let round = 0;

  /** Each request has a port of its own, so that none is a repeat of another. */
  const requestFor = (names: string[], port: number) => batch(...names.map((name) => create(name, { port })));

  async function openChanges() {
    const open = (await forge.pulls()).filter(({ state }) => state === "open");
    const changes = open.map(({ number, body, head }) => {
      const names = recordInBody(body, head.label)?.items.map(({ target }) => target.name) ?? [];
      return { number, branch: head.label, names: names.filter((name) => contested.includes(name)) };
    });
    return changes.filter(({ names }) => names.length > 0);
  }

  async function playRound() {
    const pair = pairs[round++ % pairs.length];
    const sent = pair.map(async (digits, replica) => {
      const names = [...digits].map((digit) => contested[Number(digit)]);
      // A replica that is down gives no answer.
      const { status, answer } = await ask<Change & Problem>(replica, "/api/changes", requestFor(names, 1_000 + 2 * round + replica)).catch(
        () => ({ status: 0, answer: { code: "no answer" } }),
      );
      assert.notEqual(answer.code, "internal");
      const outcome = status === 201 ? "opened" : answer.code;
      answers.set(outcome, (answers.get(outcome) ?? 0) + 1);
    });
    await Promise.all(sent);
    // While Gitea is down, the next round checks.
    const open = await openChanges().catch(() => []);
    const names = open.flatMap((each) => each.names);
    assert.equal(new Set(names).size, names.length, `A resource is in two open changes: ${JSON.stringify(open)}`);
    for (const { number } of open) await ask(round, `/api/changes/${number}`, undefined, "DELETE").catch(() => {});
  }

  return {
    answers,
    /** Plays rounds for as long as `goesOn` says, and at least each pair once. */
    async play(goesOn: () => boolean) {
      while (goesOn() || round < pairs.length) await playRound().then(() => sleep(2_000));
    },
    /** With no fault left, a refused batch leaves no branch, and every resource is free. */
    async assertNoLockIsLeft() {
      for (const { number } of await openChanges()) assert.equal((await ask(0, `/api/changes/${number}`, undefined, "DELETE")).status, 200);
      const all = await ask<Change>(0, "/api/changes", requestFor(contested, 80));
      assert.equal(all.status, 201, JSON.stringify(all.answer));
      const refused = await ask<Problem>(1, "/api/changes", requestFor([contested[0], "uncontested"], 81));
      assert.equal(refused.answer.code, "change-open");
      const branches = (await git(tmpdir(), ["ls-remote", "--heads", repository.url])).match(/slipway\/(batch\/|.*contested).*/g);
      assert.deepEqual(
        branches,
        (await openChanges()).map(({ branch }) => branch),
      );
      assert.equal(branches.length, 1);
    },
  };
}
