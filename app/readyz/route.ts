import { portal } from "@/lib/server/current";

/** A forge or cluster that hangs must not keep the portal unready for ever. */
const firstLoadTimeoutSeconds = 60;
let loadedOnce = false;

// The portal stays ready once it has been. Otherwise an outage would make every replica unready at once, and nobody would see the banner
// that explains it.
export function GET(): Response {
  loadedOnce ||= !portal().loading() || process.uptime() > firstLoadTimeoutSeconds;
  const status = portal().closing.aborted ? "stopping" : loadedOnce ? "ok" : "loading";
  return Response.json({ status }, { status: status === "ok" ? 200 : 503 });
}
