// Follows the settings file, and publishes the settings in effect.
import { isDeepStrictEqual } from "node:util";
import { Gauge, type Registry } from "prom-client";
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import type { Cluster } from "@/lib/cluster/contract";
import { readOperatorSettings, type OperatorSettings } from "@/lib/config/operator-settings";
import { explain } from "@/lib/model/errors";
import { createPoller } from "@/lib/model/poller";
import type { Log, Runnable } from "@/lib/model/runtime";
import { manager } from "@/lib/workload/kinds";
import { configMapOf, publishedSettingsName } from "@/lib/workload/published-settings";

const readEveryMs = 1000;
const publishEveryMs = 30_000;

/** The file is polled because a kubelet updates a mounted ConfigMap by swapping a link, which a watch on the file would miss. */
export function followSettings(
  file: string,
  inEffect: OperatorSettings,
  operator: { metrics: Registry; configure(settings: OperatorSettings): void },
  log: Log,
): Runnable {
  const help = "0 while the settings file has a mistake, and the earlier settings stay in effect.";
  const isValid = new Gauge({ name: "slipway_operator_settings_valid", help, registers: [operator.metrics] });
  let previous: OperatorSettings | undefined = inEffect;
  let mistake: string | undefined;

  async function read(): Promise<void> {
    const settings = readOperatorSettings(file);
    // A file that is being saved is briefly empty, which would mean the defaults and restart every pod. Two reads in a row must agree.
    const isSettled = isDeepStrictEqual(settings, previous);
    [previous, mistake] = [settings, undefined];
    isValid.set(1);
    if (!isSettled || isDeepStrictEqual(settings, inEffect)) return;
    operator.configure((inEffect = settings));
    log.info({ file }, "the settings have changed");
  }

  return createPoller(read, readEveryMs, (error) => {
    if (explain(error) !== mistake) log.error({ cause: explain(error) }, "the earlier settings stay in effect");
    [previous, mistake] = [undefined, explain(error)];
    isValid.set(0);
  });
}

/** `publish` takes undefined while this replica is not the one at work. A ConfigMap that someone edits or deletes is written again. */
export function createSettingsPublisher(
  cluster: Cluster,
  namespace: string,
  log: Log,
): { publish(settings: OperatorSettings | undefined): void; stop(): Promise<void> } {
  const path = pathOf({ apiVersion: "v1", plural: "configmaps", namespace }, publishedSettingsName);
  let current: OperatorSettings | undefined;

  async function write(): Promise<void> {
    const live =
      current && (await cluster.request({ path }).catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error))));
    const body = current && configMapOf(current, namespace);
    if (!body || isDeepStrictEqual(live?.data, body.data)) return;
    const query = { fieldManager: manager, force: "true" };
    await cluster.request({ method: "PATCH", path, query, body, contentType: "application/apply-patch+yaml" });
  }

  const poller = createPoller(write, publishEveryMs, (error) => log.warn({ cause: explain(error) }, "the settings were not published"));
  return {
    publish(settings) {
      current = settings;
      if (settings) poller.start();
    },
    stop: poller.stop,
  };
}
