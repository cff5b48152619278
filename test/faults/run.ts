// `npm run test:faults`: two built portals take 200 submissions, and batches that overlap, while their surroundings break.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Change } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";
import { waitFor } from "@/lib/sandbox/processes";
import { inGitea, service } from "@/test/changes/support";
import type { Fault } from "@/test/support/forge-proxy";
import { contestResources } from "./batches";
import { startSite } from "./site";

// A smaller number as the argument makes a quick trial of the run itself.
const total = Number(process.argv[2] ?? 200);
assert(Number.isInteger(total) && total >= 40, "Give at least 40 submissions, so that every fault meets some.");
const startedAt = Date.now();
const say = (line: string) => console.log(`${String(Math.round((Date.now() - startedAt) / 1000)).padStart(4)} s  ${line}`);
const site = await startSite();
const { gitea, cluster, proxies, portals } = site;
const forge = inGitea(gitea, site.repository);
const nameOf = (index: number) => `service-${index}-x`;
const accepted = new Map<number, number>();
const refusals = new Map<string, number>();
const everyIndex = Array.from({ length: total }, (_, index) => index);
let submitted = 0;

async function ask<Answer>(replica: number, path: string, body?: object, method = body ? "POST" : "GET") {
  const init = { method, headers: { "content-type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(`${portals[replica % 2].url}${path}`, { ...init, signal: AbortSignal.timeout(180_000) });
  return { status: response.status, answer: (await response.json()) as Answer };
}

/** Like a load balancer, it goes on to the other replica when one drops the connection. */
async function submit(index: number) {
  const request = { action: "create", environment: "dev", resource: service(nameOf(index)) };
  const send = (replica: number) => ask<Change & Problem>(replica, "/api/changes", request);
  const { status, answer } = await send(index).catch(() => send(index + 1));
  if (status < 300) return void accepted.set(index, answer.id);
  assert(
    answer.code && answer.code !== "internal" && answer.detail && answer.remedy,
    `No clear error for ${nameOf(index)}: ${JSON.stringify(answer)}`,
  );
  const kind = `${status} ${answer.code}: ${answer.detail}`;
  refusals.set(kind, (refusals.get(kind) ?? 0) + 1);
  // A person does not retry at once, and this keeps one outage from using up all the submissions.
  await sleep(2_000);
}

/** Lets some more submissions end, in whichever way. */
const further = async () => {
  const wanted = Math.min(submitted + Math.floor(total / 25), total);
  await waitFor(`submission ${wanted}`, async () => submitted >= wanted);
};

async function inject(fault: Fault) {
  let calls = 0;
  for (const proxy of proxies) proxy.spoil = () => (++calls % 5 === 0 ? fault : undefined);
  await further();
  for (const proxy of proxies) proxy.spoil = () => undefined;
}

const faults: Record<string, () => Promise<unknown>> = {
  async "a replica is killed between a push and its pull request"() {
    await new Promise<void>((killed) => {
      proxies[0].spoil = async (call) => {
        if (!/^POST .*\/pulls$/.test(call)) return undefined;
        proxies[0].spoil = () => undefined;
        await portals[0].kill().then(killed);
        return { status: 502 };
      };
    });
    await further();
    await portals[0].start();
  },
  async "the operator's leader is killed"() {
    const leader = await site.leader();
    await leader.kill();
    site.syncer.resume();
    await further();
    await leader.start();
  },
  "Gitea is killed": () =>
    gitea
      .kill()
      .then(() => further())
      .then(gitea.restart),
  "the API server is killed": () =>
    cluster
      .stopApiServer()
      .then(() => further())
      .then(cluster.startApiServer),
  "the forge answers 403": () => inject({ status: 403 }),
  "the forge answers 429": () => inject({ status: 429, headers: { "retry-after": "5" } }),
  "the forge answers 503": () => inject({ status: 503 }),
  "the forge does the work and answers 502": () => inject({ status: 502, afterDoingIt: true }),
};

const merged: number[] = [];

/** Few are merged, since Gitea answers each merge by trying every open pull request against main. */
async function merge(index: number) {
  await forge.merge(accepted.get(index)!, "squash", true);
  merged.push(accepted.get(index)!);
}

async function breakThingsInTurn() {
  for (const [name, strike] of Object.entries(faults)) {
    await further();
    assert(submitted < total, `The submissions ran out before ${name}.`);
    say(`${name}, after ${submitted} submissions`);
    await strike();
  }
}

async function assertOnePullEach() {
  const pulls = await forge.pulls();
  for (const index of everyIndex) {
    const own = pulls.filter(({ head }) => head.label.includes(`-${nameOf(index)}-`));
    const id = accepted.get(index);
    if (id === undefined) assert(own.length <= 1, `${nameOf(index)} has ${own.length} pull requests.`);
    else
      assert.deepEqual(
        own.map(({ number, state }) => [number, state]),
        [[id, merged.includes(id) ? "closed" : "open"]],
        `${nameOf(index)}'s pull requests`,
      );
  }
}

async function hasRecovered(replica: number) {
  const listed = (await ask<{ items: Change[] }>(replica, "/api/changes?limit=500")).answer.items;
  const items = listed.filter(({ target }) => target.name.startsWith("service-"));
  const expected = [...accepted.values()].sort((a, b) => b - a).map((id) => [id, merged.includes(id) ? "ready" : "in-review", false]);
  assert.deepEqual(
    items.map(({ id, stage, stale }) => [id, stage, stale]),
    expected,
  );
  assert.deepEqual((await ask<{ items: unknown[] }>(replica, "/api/notices")).answer.items, []);
  for (const id of merged)
    assert.deepEqual(
      (await forge.comments(id)).map(({ body }) => body.split(" ")[0]),
      ["**Ready.**"],
    );
  return true;
}

try {
  // These wait in Git until the operator's leader is dead, and then have to get through the other faults.
  site.syncer.pause();
  for (; submitted < 3; submitted++) await submit(submitted).then(() => merge(submitted));
  const inTurn = pLimit(4);
  let striking = true;
  const faulting = breakThingsInTurn().finally(() => (striking = false));
  const submitting = everyIndex.slice(submitted).map((index) =>
    inTurn(async () => {
      // The last ones are spread out, so that however fast the machine is, every fault meets some.
      if (striking && index > total / 2) await sleep(1_000);
      await submit(index);
      submitted++;
    }),
  );
  const contest = contestResources(site, ask);
  await Promise.all([faulting, contest.play(() => striking), ...submitting]);
  say(`${accepted.size} accepted, and ${total - accepted.size} refused:`);
  for (const [kind, count] of refusals) say(`  ${count} × ${kind}`);
  await assertOnePullEach();

  for (let round = 0; accepted.size < total; round++) {
    assert(round < 3, `${total - accepted.size} submissions are still refused with no fault left.`);
    await Promise.all(everyIndex.filter((index) => !accepted.has(index)).map((index) => inTurn(() => submit(index))));
  }
  await assertOnePullEach();
  say(`After a retry of those, each of the ${total} has exactly one pull request`);
  await contest.assertNoLockIsLeft();
  const answers = [...contest.answers].map(([answer, count]) => `${count} × ${answer}`).join(", ");
  say(`Overlapping batches (${answers}) put no resource in two open changes, and left no lock`);
  await merge(3);
  for (const replica of [0, 1]) await waitFor(`replica ${replica} to recover`, () => sleep(1_000).then(() => hasRecovered(replica)));
  await site.leader();
  say(`Both replicas list them all, and the ${merged.length} merged ones are ready with one comment each`);
  await site.stop({ keepLogs: false });
} catch (error) {
  console.error(error, `\nThe logs are in ${site.directory}.`);
  await site.stop({ keepLogs: true });
  process.exit(1);
}
