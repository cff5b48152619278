import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Syncing } from "./contract";
import type { StatusEntry } from "./status-entry";
import type { Inventory } from "./inventory";
import type { SyncerMatch } from "./syncer-index";
import type { AccessViewOf } from "./access-view";

export type RedactSyncing = (user: User, about: ResourceAddress, found: SyncerMatch) => Promise<Syncing>;

const withheld = "Its message may be about another team's resources, so ask the platform team for it.";

/** A syncer's error can quote anything that it applies, so the full message is shown only to users who may see all of that. */
export function createSyncerRedaction({ table }: Inventory, accessViewOf: AccessViewOf): RedactSyncing {
  return async (user, { environment, kind, namespace }, { seen, syncer, applies }) => {
    if (!syncer?.message || !["failed", "syncing"].includes(syncer.state)) return { seen, syncer };
    const view = await accessViewOf(user, {});
    const isInSameNamespace = ({ item }: StatusEntry): boolean => item.environment === environment && item.namespace === namespace;
    if (!table.entries.some((entry) => !view.sees(entry) && !isInSameNamespace(entry) && applies?.(entry))) return { seen, syncer };
    // When a line of Flux's message is about one object, it starts with that object's kind and namespace.
    const own = syncer.message.split("\n").filter((line) => namespace && line.startsWith(`${kind}/${namespace}/`));
    return { seen, syncer: { ...syncer, message: own.join("\n") || (syncer.state === "failed" ? withheld : undefined) } };
  };
}
