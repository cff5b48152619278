import { portal } from "@/lib/server/current";

/** A forge or cluster that hangs is an outage too, so the first load is waited for only so long. */
const patienceSeconds = 60;
let loadedOnce = false;

// Once ready, always ready: in an outage every replica would go unready together, and nobody would see the banner that explains it.
export function GET(): Response {
  loadedOnce ||= !portal().loading() || process.uptime() > patienceSeconds;
  const status = portal().closing.aborted ? "stopping" : loadedOnce ? "ok" : "loading";
  return Response.json({ status }, { status: status === "ok" ? 200 : 503 });
}
