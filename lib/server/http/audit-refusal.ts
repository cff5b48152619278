import { changeIdOf, submitQuerySchema } from "@/lib/changes/api-schemas";
import type { User } from "@/lib/model/user";
import type { Audit } from "../audit";

type RequestLine = Pick<Request, "method" | "url">;

/** What the method and URL say about a request whose body has not been read. It is undefined unless the request is for a change. */
function factsInUrl({ method, url }: RequestLine): object | undefined {
  const address = URL.parse(url, "http://portal");
  if (method === "POST" && address?.pathname === "/api/changes") {
    return { verb: submitQuerySchema.safeParse(Object.fromEntries(address.searchParams)).data?.dryRun ? "preview" : "submit" };
  }
  const id = /^\/api\/changes\/([^/]+)$/.exec(address?.pathname ?? "")?.[1];
  return method === "DELETE" && id ? { verb: "withdraw", change: changeIdOf(id) } : undefined;
}

/** Takes the failure of any request, and records it if the request was for a change. */
export function auditRefusal(audit: Audit, request: RequestLine, error: unknown, user?: User): void {
  const facts = factsInUrl(request);
  if (facts) audit.recordRefusal(facts, error, user);
}
