import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1LeaseSpec } from "@kubernetes/client-node";
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import type { Cluster } from "@/lib/cluster/contract";
import { explain } from "@/lib/model/errors";
import type { Raw } from "@/lib/model/native";
import type { Resource } from "@/lib/model/resource";
import type { Log, Runnable } from "@/lib/model/runtime";

type Lease = Resource<Raw<V1LeaseSpec>>;

export interface LeaseSettings {
  namespace: string;
  name: string;
  /** The lease duration: how long other replicas wait for a holder that stops renewing. The holder steps down after two thirds of it. */
  seconds?: number;
}

/** The API server requires exactly six fractional digits. */
const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

export function createElection(
  cluster: Cluster,
  { namespace, name, seconds = 15 }: LeaseSettings,
  log: Log,
  onChange: (leading: boolean) => void,
): Runnable {
  const collection = { apiVersion: "coordination.k8s.io/v1", plural: "leases", namespace };
  const path = pathOf(collection, name);
  const identity = `${hostname()}_${randomBytes(4).toString("hex")}`;
  const renewDeadlineMs = (seconds * 1000 * 2) / 3;
  const retryMs = renewDeadlineMs / 5;
  const timeoutMs = renewDeadlineMs / 2;
  const stopping = new AbortController();
  let held: Lease | undefined;
  let deadline: NodeJS.Timeout | undefined;
  let seen = { version: "", at: 0 };
  let running: Promise<void> | undefined;

  function setHeld(lease: Lease | undefined): void {
    const changed = Boolean(lease) !== Boolean(held);
    held = lease;
    clearTimeout(deadline);
    if (!changed) return;
    log.info({ identity, lease: `${namespace}/${name}` }, lease ? "leading" : "no longer leading");
    onChange(Boolean(lease));
  }

  /** Expiry is measured on this machine's clock from the last change seen, since the holder's clock may differ. */
  function isFree({ metadata, spec }: Lease): boolean {
    if (metadata.resourceVersion !== seen.version) seen = { version: metadata.resourceVersion!, at: performance.now() };
    return !spec?.holderIdentity || performance.now() - seen.at > (spec.leaseDurationSeconds ?? seconds) * 1000;
  }

  async function acquireOrRenew(): Promise<void> {
    const lease = await cluster
      .request<Lease>({ path, timeoutMs })
      .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
    const mine = lease?.spec?.holderIdentity === identity;
    if (lease && !mine && !isFree(lease)) return setHeld(undefined);
    const renewal = { holderIdentity: identity, leaseDurationSeconds: seconds, renewTime: microTime() };
    const takeover = { acquireTime: renewal.renewTime, leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0 };
    const spec = { ...lease?.spec, ...renewal, ...(mine ? {} : takeover) };
    const body = { apiVersion: collection.apiVersion, kind: "Lease", metadata: lease?.metadata ?? { name }, spec };
    const sentAt = performance.now();
    setHeld(
      await cluster.request<Lease>(
        lease ? { method: "PUT", path, body, timeoutMs } : { method: "POST", path: pathOf(collection), body, timeoutMs },
      ),
    );
    deadline = setTimeout(setHeld, sentAt + renewDeadlineMs - performance.now(), undefined);
  }

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      await acquireOrRenew().catch((error: unknown) =>
        log[isApiError(error, 409) ? "debug" : "warn"]({ cause: explain(error) }, "the lease was not written"),
      );
      await sleep(retryMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }

  return {
    start: () => void (running ??= run()),
    /** Releases the lease, so that a standby replica takes over at once. */
    async stop() {
      stopping.abort();
      await running;
      const last = held;
      setHeld(undefined);
      if (!last) return;
      const body = { ...last, spec: { ...last.spec, holderIdentity: undefined } };
      await cluster
        .request({ method: "PUT", path, body, timeoutMs })
        .catch((error: unknown) => log.warn({ cause: explain(error) }, "the lease was not freed"));
    },
  };
}
