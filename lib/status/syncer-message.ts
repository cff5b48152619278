import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Syncing } from "./contract";
import type { StatusEntry } from "./entry";
import type { Inventory } from "./inventory";
import type { SyncerMatch } from "./syncers";
import type { ViewOf } from "./view";

export type TellSyncing = (user: User, about: ResourceAddress, found: SyncerMatch) => Promise<Syncing>;

const withheld = "Its message may be about another team's resources, so ask the platform team for it.";

/** A syncer's error can quote whatever it applies, so it is for those who may see all of that. */
export function createSyncerMessages({ table }: Inventory, viewOf: ViewOf): TellSyncing {
  return async (user, { environment, kind, namespace }, { seen, syncer, applies }) => {
    if (!syncer?.message || !["failed", "syncing"].includes(syncer.state)) return { seen, syncer };
    const view = await viewOf(user, {});
    const isBeside = ({ item }: StatusEntry): boolean => item.environment === environment && item.namespace === namespace;
    if (!table.entries.some((entry) => !view.sees(entry) && !isBeside(entry) && applies?.(entry))) return { seen, syncer };
    // Flux begins a line about one object with its identity.
    const own = syncer.message.split("\n").filter((line) => namespace && line.startsWith(`${kind}/${namespace}/`));
    return { seen, syncer: { ...syncer, message: own.join("\n") || (syncer.state === "failed" ? withheld : undefined) } };
  };
}
