import type { Changes, Submission } from "@/lib/changes/contract";
import { namedIn } from "@/lib/changes/rights";
import { changeIdOf, submitQuerySchema } from "@/lib/changes/api-schemas";
import type { Change } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { codeOf } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import type { User } from "@/lib/model/user";

type RequestLine = Pick<Request, "method" | "url">;

/** One line for each change request, however it ends. It names the resource and never its values. */
export interface Audit {
  recording(changes: Changes): Changes;
  /** Takes any request's failure, and writes those of change requests that never reached a use case. */
  turnedAway(request: RequestLine, error: unknown, user?: User): void;
}

function factsOf(verb: string, request: ChangeRequest): object {
  return { verb, action: request.action, environment: request.environment, target: namedIn(request), replaces: request.replaces };
}

/** All that is known of a request whose body is unread. Undefined if it asks for no change. */
function factsInAddress({ method, url }: RequestLine): object | undefined {
  const address = URL.parse(url, "http://portal");
  if (method === "POST" && address?.pathname === "/api/changes") {
    return { verb: submitQuerySchema.safeParse(Object.fromEntries(address.searchParams)).data?.dryRun ? "preview" : "submit" };
  }
  const id = /^\/api\/changes\/([^/]+)$/.exec(address?.pathname ?? "")?.[1];
  return method === "DELETE" && id ? { verb: "withdraw", change: changeIdOf(id) } : undefined;
}

function submitted(submission: Submission): object {
  if ("unchanged" in submission) return { outcome: "unchanged" };
  const { created, change } = submission;
  return { outcome: created ? "created" : "repeated", change: change.id, target: change.target };
}

const previewed = (): object => ({ outcome: "previewed" });
const withdrawn = ({ environment, target }: Change): object => ({ outcome: "withdrawn", environment, target });

export function createAudit(log: Log): Audit {
  const written = new WeakSet<object>();
  const write = (user: User | undefined, facts: object): void => log.info({ user: user?.name, ...facts }, "change request");

  async function recorded<Answer>(user: User, facts: object, work: Promise<Answer>, ending: (answer: Answer) => object): Promise<Answer> {
    try {
      const answer = await work;
      write(user, { ...facts, ...ending(answer) });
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
    turnedAway(request, error, user) {
      const facts = factsInAddress(request);
      if (facts && !written.has(Object(error))) write(user, { ...facts, outcome: codeOf(error) });
    },
  };
}
