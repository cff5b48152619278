import type { Changes, Submission } from "@/lib/changes/contract";
import { namedIn } from "@/lib/changes/rights";
import type { Change } from "@/lib/model/change";
import type { ChangeRequest, PortalRequest } from "@/lib/model/change-request";
import { codeOf } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import type { User } from "@/lib/model/user";

/** Writes one line for each change request, whatever its outcome. A line names the resources, and never includes their values. */
export interface Audit {
  recording(changes: Changes): Changes;
  /** Records a request that failed before it reached `changes`. An error that `recording` has already written is skipped. */
  recordRefusal(facts: object, error: unknown, user?: User): void;
}

function requested(request: ChangeRequest): object {
  return { action: request.action, environment: request.environment, target: namedIn(request), replaces: request.replaces };
}

function factsOf(verb: string, request: PortalRequest): object {
  const { action, replaces } = request;
  if (action === "revert") return { verb, action, reverts: request.change, replaces };
  return action === "batch" ? { verb, action, items: request.items.map(requested), replaces } : { verb, ...requested(request) };
}

/** The resources as they render, which a request may name in another way. */
function resourcesOf({ environment, target, items }: Change): object {
  return items.length > 1
    ? { items: items.map(({ action, environment, target }) => ({ action, environment, target })) }
    : { environment, target };
}

function submitted(submission: Submission): object {
  if ("unchanged" in submission) return { outcome: "unchanged" };
  const { created, change } = submission;
  return { outcome: created ? "created" : "repeated", change: change.id, ...resourcesOf(change) };
}

const previewed = (): object => ({ outcome: "previewed" });
const withdrawn = (change: Change): object => ({ outcome: "withdrawn", ...resourcesOf(change) });

export function createAudit(log: Log): Audit {
  const written = new WeakSet<object>();
  const write = (user: User | undefined, facts: object): void => log.info({ user: user?.name, ...facts }, "change request");

  async function recorded<Answer>(
    user: User,
    facts: object,
    work: Promise<Answer>,
    outcomeOf: (answer: Answer) => object,
  ): Promise<Answer> {
    try {
      const answer = await work;
      write(user, { ...facts, ...outcomeOf(answer) });
      return answer;
    } catch (error) {
      write(user, { ...facts, outcome: codeOf(error) });
      written.add(Object(error));
      throw error;
    }
  }

  return {
    recording: (changes) => ({
      ...changes,
      preview: (user, request) => recorded(user, factsOf("preview", request), changes.preview(user, request), previewed),
      submit: (user, request) => recorded(user, factsOf("submit", request), changes.submit(user, request), submitted),
      withdraw: (user, id) => recorded(user, { verb: "withdraw", change: id }, changes.withdraw(user, id), withdrawn),
    }),
    recordRefusal(facts, error, user) {
      if (!written.has(Object(error))) write(user, { ...facts, outcome: codeOf(error) });
    },
  };
}
