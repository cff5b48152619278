import type { StatusStore } from "@/lib/status/contract";
import type { Catalog } from "@/lib/catalog/contract";
import type { Settings } from "@/lib/config/settings";
import type { Forge } from "@/lib/forge/contract";
import type { Declarations } from "@/lib/render/contract";
import type { Mirror } from "@/lib/git/mirror";
import type { Log } from "@/lib/model/runtime";

/** What the use cases are built from. */
export interface Parts {
  mirror: Mirror;
  declarations: Declarations;
  forge: Forge;
  catalog: Catalog;
  status: Pick<StatusStore, "observe" | "syncerOf" | "subscribe">;
  settings: Pick<Settings, "publicUrl" | "submissionsPerMinute">;
  /** Where failures and wanted reviews are sent. It is a secret. */
  notifyUrl?: string;
  log: Log;
}
