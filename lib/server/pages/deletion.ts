import type { HistoryEntry } from "@/lib/model/change";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import type { Portal } from "../contract";

/** A name that never existed makes for the longest search, and its page must not wait for that. */
const searchTimeoutMs = 3_000;

/** The commit that deleted a resource, if that was the last to change it. Throws `not-found` unless the user may see the resource. */
export async function deletionOf({ status, changes }: Portal, user: User, address: ResourceAddress): Promise<HistoryEntry | undefined> {
  const [latest] = await withTimeout(searchTimeoutMs, status.history(user, address, 1), []);
  return latest?.action === "delete" ? (await changes.describeRevisions(user, address, [latest]))[0] : undefined;
}
