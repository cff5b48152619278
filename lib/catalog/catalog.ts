import { deepEqual } from "fast-equals";
import picomatch from "picomatch";
import type { Cluster, Clusters, Watched } from "@/lib/cluster/contract";
import { coversNamespace, defaultPlatformConfig, type Environment, type PlatformConfig } from "@/lib/config/platform-config";
import type { Declarations } from "@/lib/render/contract";
import { describeProblem } from "@/lib/render/definition-problems";
import { microserviceCrdName } from "@/lib/model/crd";
import { PortalError } from "@/lib/model/errors";
import type { KindNames } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import { createEmitter } from "@/lib/model/runtime";
import type { Access } from "@/lib/model/user";
import type { Admission } from "@/lib/model/verdict";
import { admissionForEnvironment, namespaceCollection } from "./admission";
import type { Notice, OfferedKind, Catalog } from "./contract";
import { createKindSources } from "./kind-sources";
import { offerKind } from "./kinds";
import { childKindNames, publishedSettings, readNamespaceLimits, unservedFields, type ServicePlatform } from "./service-platform";
import { createValidatorCache } from "./validator-cache";
import { createWatchPool } from "./watch-pool";

interface CatalogParts {
  clusters: Clusters;
  access: Access;
  declarations?: Declarations;
  /** The configuration to use while the repository has none. */
  fallback?: PlatformConfig;
  /** Having no cluster is then as meant, and gets no notice. */
  isOffline?: boolean;
  /** Where the operator publishes its settings, in each cluster. */
  operatorNamespace?: string;
}

/** Returns the old value when it equals the new one, so that caches keyed by identity stay valid. */
function keepIfEqual<Value>(old: Value | undefined, next: Value): Value {
  return deepEqual(old, next) ? (old as Value) : next;
}

export function createCatalog({
  clusters,
  access,
  declarations,
  isOffline,
  operatorNamespace = "slipway",
  fallback = defaultPlatformConfig(),
}: CatalogParts): Catalog {
  const changed = createEmitter();
  const watches = createWatchPool(refresh);
  const kindSources = createKindSources(declarations, watches, refresh);
  const cachedValidator = createValidatorCache();
  let config = fallback;
  let kinds: OfferedKind[] = [];
  let kindNotices: Notice[] = [];
  let admissions = new Map<string, Admission>();
  let platforms = new Map<string, ServicePlatform>();
  let definitions = declarations?.definitions();
  let indexedCommit: string | undefined;

  const clusterOf = (environment: Environment): Cluster | undefined => clusters.get(environment.cluster);

  function admissionOf(environment: Environment, ofKinds: KindNames[] = kinds): Admission {
    return admissionForEnvironment({
      environment,
      kinds: ofKinds,
      inGit: definitions,
      cluster: clusterOf(environment),
      watches,
    });
  }

  function admission(environment: Environment): Admission {
    return admissions.get(environment.name) ?? admissionOf(environment);
  }

  function platformOf(environment: Environment): ServicePlatform {
    const cluster = clusterOf(environment);
    return {
      ...publishedSettings(cluster, watches, operatorNamespace),
      admission: admissionOf(environment, childKindNames),
      unservedFields: unservedFields(cluster, watches),
    };
  }

  function refresh(): void {
    const parts = (): unknown[] => [config, kinds, ...admissions.values(), ...platforms.values()];
    const before = parts();
    definitions = declarations?.definitions();
    config = keepIfEqual(config, definitions?.config ?? fallback);
    indexedCommit = declarations?.state().commit;
    const sources = kindSources.current([...new Set(config.environments.flatMap((environment) => clusterOf(environment) ?? []))]);
    const offers = config.kinds.flatMap((entry) => offerKind(entry, sources) ?? []);
    const offered = offers.filter((offer) => "source" in offer);
    kinds = keepIfEqual(
      kinds,
      offered.map((offer) => keepIfEqual(findKind(offer.kind, offer.group), offer)),
    );
    kindNotices = offers.filter((offer) => "message" in offer);
    admissions = new Map(config.environments.map((each) => [each.name, keepIfEqual(admissions.get(each.name), admissionOf(each))]));
    const withServices = kinds.some(({ crd }) => crd?.metadata.name === microserviceCrdName) ? config.environments : [];
    platforms = new Map(withServices.map((each) => [each.name, keepIfEqual(platforms.get(each.name), platformOf(each))]));
    if (parts().some((part, index) => part !== before[index])) changed.emit();
  }

  function findKind(kind: string, group?: string): OfferedKind | undefined {
    return kinds.find((offer) => offer.kind === kind && (group === undefined || offer.group === group));
  }

  function namespaceWatch(environment: Environment): Watched<Resource> | undefined {
    const cluster = clusterOf(environment);
    return cluster && watches.of(cluster, namespaceCollection);
  }

  function namespaces(environment: Environment): { name: string; exists?: boolean }[] {
    const live = namespaceWatch(environment);
    const names = new Set(environment.namespaces?.filter((name) => !picomatch.scan(name).isGlob));
    for (const { metadata } of live?.all() ?? []) if (!metadata.name.startsWith("kube-")) names.add(metadata.name);
    for (const declared of declarations?.all() ?? []) {
      const { namespace } = declared.resource.metadata;
      if (namespace && declared.environment === environment.name) names.add(namespace);
    }
    const exists = (name: string): boolean | undefined => (live?.state() === "live" ? live.get("", name) !== undefined : undefined);
    return [...names]
      .filter((name) => coversNamespace(environment, name))
      .sort()
      .map((name) => ({ name, exists: exists(name) }));
  }

  function clusterNotices(): Notice[] {
    if (isOffline) return [];
    const unserved = config.environments.filter((environment) => !clusterOf(environment));
    if (unserved.length === config.environments.length && unserved.every(({ cluster }) => !cluster)) {
      return [{ message: "No cluster is connected, so there is no live status.", remedy: "Set KUBECONFIG and restart the portal." }];
    }
    return unserved.map(({ name, cluster = "current" }) => ({
      message: `The kubeconfig has no ${cluster} context, so ${name} has no live status.`,
      remedy: "Add the context, or correct the environment's cluster in slipway.yaml.",
    }));
  }

  function definitionNotices(): Notice[] {
    const problems = definitions?.problems ?? [];
    const problem = problems.find(({ severity }) => severity === "error") ?? problems[0];
    if (!problem) return [];
    const more = problems.length > 1 ? ` \`slipway doctor\` lists ${problems.length - 1} more.` : "";
    return [
      {
        message: "Some CRDs or policies in Git cannot be read, so changes are not checked against them.",
        remedy: describeProblem(problem) + more,
      },
    ];
  }

  const isComplete = (): boolean => (!declarations || definitions !== undefined) && !(kindNotices.length > 0 && watches.loading());
  const unsubscribe = declarations?.subscribe(() => {
    if (declarations.definitions() !== definitions || declarations.state().commit !== indexedCommit) refresh();
  });

  return {
    start: refresh,
    async stop() {
      unsubscribe?.();
      await watches.stop();
    },
    config: () => config,
    kinds: () => kinds,
    findKind,
    admission,
    admissionOn: (environment, kind) => admissionOf(environment, [kind]),
    validator: (environment, kind, against = admission(environment)) => cachedValidator(kind, against),
    servicePlatform: (environment) => platforms.get(environment.name) ?? platformOf(environment),
    async namespaceLimits(environment, { namespace, name }) {
      const cluster = clusterOf(environment);
      if (namespaceWatch(environment)?.state() === "stale") return "the cluster does not answer";
      return cluster && readNamespaceLimits(cluster, namespace, name);
    },
    namespaces,
    async allows(user, verb, scope) {
      const environment = config.environments.find(({ name }) => name === scope.environment);
      const { group, plural } = scope;
      const kind = findKind(scope.kind, group) ?? (plural ? { group, kind: scope.kind, plural, namespaced: true } : undefined);
      if (!environment || !kind) {
        if (isComplete()) return false;
        const message = "The portal is still finding out which kinds and environments are on offer.";
        throw new PortalError("unavailable", { message, remedy: "Try again in a moment.", retryAfterSeconds: 2 });
      }
      const right =
        verb === "logs"
          ? ({ verb: "get", group: "", resource: "pods", subresource: "log" } as const)
          : { verb, group: kind.group, resource: kind.plural };
      // A cluster-scoped kind needs a cluster-wide right, so no namespace is given for it.
      return access.allows(user, {
        ...right,
        cluster: environment.cluster,
        namespace: kind.namespaced || verb === "logs" ? scope.namespace : "",
      });
    },
    loading: watches.loading,
    isComplete,
    unreachable: () => config.environments.filter((each) => namespaceWatch(each)?.state() === "stale").map(({ name }) => name),
    notices: () => [...definitionNotices(), ...kindSources.notices(), ...(watches.loading() ? [] : kindNotices), ...clusterNotices()],
    subscribe: changed.subscribe,
  };
}
