import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { createAccess } from "@/lib/auth/access";
import { createAuth } from "@/lib/auth/auth";
import { createStatusStore } from "@/lib/status/status-store";
import { createCatalog } from "@/lib/catalog/catalog";
import { createChanges } from "@/lib/changes/changes";
import { loadClusters, noClusters } from "@/lib/cluster/clusters";
import type { Variables } from "@/lib/config/check";
import { readPlatformConfigFile } from "@/lib/config/platform-config-file";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { readRepositorySettings } from "@/lib/config/repository-settings";
import { readSettings } from "@/lib/config/settings";
import { readSignInSettings } from "@/lib/config/sign-in-settings";
import { readWebhookSettings } from "@/lib/config/webhook-settings";
import { createChartPuller } from "@/lib/registry/charts";
import { createRegistries } from "@/lib/registry/registries";
import { createAudit } from "./audit";
import { openCheckout, type Checkout } from "./checkout";
import type { Portal } from "./contract";
import { createMetrics } from "./metrics";
import { noticesOf } from "./notices";
import { connectRepository } from "./repository";
import { createRights } from "./rights";
import { createStreamSlots } from "./stream-slots";
import { webhookReceiver } from "./webhooks";
import { changesInCheckout, changesWithoutRepository, onceConfigured } from "./change-guards";

/** The composition root: builds the long-lived parts and hands each what it needs of another. */
export function createPortal(variables: Variables, log: Logger, local?: Checkout): Portal {
  const settings = readSettings(variables);
  const repositorySettings = local ? undefined : readRepositorySettings(variables);
  const signIn = readSignInSettings(variables);
  const { secret, notifyUrl } = readWebhookSettings(variables);
  const fallback = settings.configFile ? readPlatformConfigFile(settings.configFile) : undefined;

  // The kubeconfig's cluster may have nothing to do with a checkout, and would then make every service look missing.
  const clusters = local ? noClusters : loadClusters(variables, log);
  const access = createAccess(clusters, log);
  // The audit log has its own level, so that SLIPWAY_LOG_LEVEL cannot switch it off. A checkout takes no changes to record.
  const auditLog = log.child({ audit: true }, { level: local ? log.level : "info" });
  const audit = createAudit(auditLog);
  const streams = createStreamSlots();
  const metrics = createMetrics({ streams: streams.taken, watches: clusters.openWatches });
  const registrySettings = readRegistrySettings(variables);
  const indexing = { ...settings, pullChart: createChartPuller(registrySettings) };
  const repository = repositorySettings && connectRepository(repositorySettings, indexing, log, { onCall: metrics.forgeCall });
  const source = local ? openCheckout(local, indexing, log) : repository;
  const declarations = source?.declarations;
  const catalog = createCatalog({
    clusters,
    access,
    declarations,
    fallback,
    isOffline: local !== undefined,
    operatorNamespace: settings.operatorNamespace,
  });
  const status = createStatusStore({ catalog, clusters, declarations, repositoryName: repository?.name, settings, log });
  const changes = repository
    ? onceConfigured(createChanges({ ...repository, notifyUrl, catalog, status, settings, log }), repository)
    : source
      ? changesInCheckout({ catalog, declarations: source.declarations })
      : changesWithoutRepository();

  const parts = [catalog, ...(source ? [source] : []), status, changes];
  const closing = new AbortController();
  // Every open stream listens for shutdown.
  setMaxListeners(0, closing.signal);

  return {
    settings,
    log,
    audit,
    auth: createAuth({ signIn, publicUrl: settings.publicUrl, clusters, log, auditLog }),
    hasSignIn: signIn !== undefined,
    rights: createRights(catalog, declarations),
    streams,
    metrics,
    catalog,
    status,
    changes: audit.recording(metrics.counting(changes)),
    registries: createRegistries(registrySettings, log),
    repository: source && { name: source.name, url: source.url, declarations: source.declarations },
    checkout: local?.root,
    receiveWebhook: webhookReceiver(secret, repository?.name, changes),
    notices: () => noticesOf({ catalog, changes, source, repository, hasSignIn: signIn !== undefined, clusters }),
    loading: () => catalog.loading() || (source?.loading() ?? false),
    closing: closing.signal,
    closeStreams: () => closing.abort(),
    start() {
      for (const part of parts) part.start();
    },
    async stop() {
      closing.abort();
      for (const part of parts.toReversed()) await part.stop();
    },
  };
}
