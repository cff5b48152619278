import type { ApiRequest, WatchState } from "@/lib/cluster/contract";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import type { Pod } from "@/lib/model/native";
import type { Metadata } from "@/lib/model/resource";
import type { Child, ChildKind, Microservice } from "@/lib/workload/kinds";

/** Decides which service has which host. */
export interface HostRegister {
  /** Gives the host to the service in place of the one that it had, unless something else has it. */
  claim(host: string, service: Microservice): boolean;
  release(service: Metadata): void;
}

/** What a pass over a service reads and writes through. The watches' copies may be out of date. */
export interface ReconcileContext {
  settings(): OperatorSettings;
  request<Answer>(request: ApiRequest): Promise<Answer>;
  cached(kind: ChildKind, named: Metadata): Child | undefined;
  watchState(kind: ChildKind): WatchState;
  podsOf(service: Microservice): Pod[];
  budgetsIn(namespace: string): Child[];
  hosts: HostRegister;
}

/** This only saves requests. Reconciling with an empty cache gives the same result. */
export interface ReconcileCache {
  /** For each kind, the fingerprint of a child that was found to be up to date. */
  verified: Record<string, string | undefined>;
  /** The result of the last status write and the versions that it replaced. It is used until the watch catches up. */
  written?: { replaces: Set<string | undefined>; service: Microservice };
}
