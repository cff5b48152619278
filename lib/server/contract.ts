import type { Auth } from "@/lib/auth/contract";
import type { StatusStore } from "@/lib/status/contract";
import type { Notice, Catalog } from "@/lib/catalog/contract";
import type { Changes } from "@/lib/changes/contract";
import type { Settings } from "@/lib/config/settings";
import type { Declarations } from "@/lib/render/contract";
import type { Log, Runnable } from "@/lib/model/runtime";
import type { Registries } from "@/lib/registry/contract";
import type { Audit } from "./audit";
import type { Metrics } from "./metrics";
import type { Rights } from "./rights";
import type { StreamSlots } from "./stream-slots";

/** The long-lived parts, as pages and routes see them. */
export interface Portal extends Runnable {
  settings: Settings;
  log: Log;
  audit: Audit;
  auth: Auth;
  hasSignIn: boolean;
  rights: Rights;
  streams: StreamSlots;
  metrics: Metrics;
  catalog: Catalog;
  status: StatusStore;
  registries: Registries;
  /** Without a repository, its lists are empty and its requests are refused as `misconfigured`. */
  changes: Changes;
  /** This is absent when no repository is configured. */
  repository?: { name: string; url?: string; declarations: Declarations };
  /** The folder that is shown, when the repository is a local checkout. */
  checkout?: string;
  /** Checks a webhook's signature, and has the portal look at what it is about. False when it is about another repository. */
  receiveWebhook(headers: Headers, body: Buffer): boolean;
  notices(): Notice[];
  /** True while the repository or a cluster has neither answered nor failed. It does not wait for the Git index. */
  loading(): boolean;
  /** Aborted at shutdown, which ends open streams. */
  closing: AbortSignal;
  /** The first step of a shutdown. It is separate from `stop` because other requests in flight still need the parts. */
  closeStreams(): void;
}
