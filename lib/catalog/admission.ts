import type { Cluster } from "@/lib/cluster/contract";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import { keyOf, refOf, valueAt, type Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { isParam, namesResource } from "@/lib/policy/match";
import type { Binding, Policy, ResourceRule } from "@/lib/policy/types";
import type { OfferedKind } from "./contract";
import type { WatchPool } from "./watch-pool";

const admissionApi = "admissionregistration.k8s.io/v1";
export const namespaceCollection = { apiVersion: "v1", plural: "namespaces" };

type ParamRef = NonNullable<Binding["paramRef"]>;
type ParamKind = NonNullable<Policy["paramKind"]>;

export interface AdmissionSources {
  environment: Environment;
  kinds: OfferedKind[];
  inGit: Resource[];
  cluster?: Cluster;
  watches: WatchPool;
}

function concerns(rules: ResourceRule[] | undefined, kinds: OfferedKind[]): boolean {
  return rules?.some((rule) => kinds.some(({ group, plural }) => namesResource(rule, group, plural))) ?? false;
}

/** These objects reach the browser, so they lose what no policy is written against. */
function trimmed({ metadata: { name, namespace, labels, annotations }, status: _status, ...rest }: Resource): Resource {
  const { "kubectl.kubernetes.io/last-applied-configuration": _applied, ...kept } = annotations ?? {};
  return { ...rest, metadata: { name, namespace, labels, annotations: annotations && kept } } as Resource;
}

/** Git's copy of an object wins over the cluster's, since it is the one that will be in force. */
function merged(inCluster: Iterable<Resource>, inGit: Resource[]): Resource[] {
  return [...new Map([...inCluster, ...inGit].map((object) => [keyOf(refOf(object)), trimmed(object)])).values()];
}

/** The policies that can apply to the offered kinds in one environment, with all that they read. */
export function gatherAdmission({ environment, kinds, inGit, cluster, watches }: AdmissionSources): Admission {
  const live = (plural: string): Resource[] => (cluster ? [...watches.of(cluster, { apiVersion: admissionApi, plural }).all()] : []);
  const declared = (kind: string): Resource[] => inGit.filter((document) => document.kind === kind);

  const policies = merged(live("validatingadmissionpolicies"), declared("ValidatingAdmissionPolicy")).filter((policy) =>
    concerns(valueAt(policy, ["spec", "matchConstraints", "resourceRules"]) as ResourceRule[] | undefined, kinds),
  );

  const bindings: Resource[] = [];
  const params: Resource[] = [];
  const unreadable: string[] = [];
  for (const binding of merged(live("validatingadmissionpolicybindings"), declared("ValidatingAdmissionPolicyBinding"))) {
    const policy = policies.find(({ metadata }) => metadata.name === binding.spec?.policyName);
    if (!policy) continue;
    const paramKind = policy.spec?.paramKind as ParamKind | undefined;
    const paramRef = binding.spec?.paramRef as ParamRef | undefined;
    const found = paramKind && paramRef ? paramsOf(paramKind, paramRef) : [];
    if (!found) unreadable.push(binding.metadata.name);
    else bindings.push(binding);
    params.push(...(found ?? []));
  }

  /** Undefined when they cannot be known, which must not be mistaken for the "none found" that denies. */
  function paramsOf(paramKind: ParamKind, paramRef: ParamRef): Resource[] | undefined {
    const [{ apiVersion, kind }, { name, namespace }] = [paramKind, paramRef];
    if (kind === "Secret") return undefined;
    // Parameters reach the browser, so their neighbours must not come along.
    const isMeant = (object: Resource): boolean => isParam(object, paramKind, paramRef);
    const fromGit = declared(kind).filter(isMeant);
    if (name && fromGit.length > 0) return merged([], fromGit);
    // A wrong guess at the plural makes the watch absent, and so the binding unchecked.
    const plural = `${kind
      .toLowerCase()
      .replace(/([^aeiou])y$/, "$1ie")
      .replace(/(s|x|ch|sh)$/, "$1e")}s`;
    const watch = cluster && watches.of(cluster, { apiVersion, plural, namespace, fieldSelector: name && `metadata.name=${name}` });
    if (watch?.state() === "live") return merged([...watch.all()].filter(isMeant), fromGit);
    return fromGit.length > 0 ? merged([], fromGit) : undefined;
  }

  const webhooks = [...live("validatingwebhookconfigurations"), ...live("mutatingwebhookconfigurations")]
    .flatMap((configuration) => (configuration.webhooks ?? []) as { name: string; rules?: ResourceRule[] }[])
    .filter(({ rules }) => concerns(rules, kinds))
    .map(({ name }) => name);

  const known = merged(cluster ? watches.of(cluster, namespaceCollection).all() : [], declared("Namespace"));
  const namespaces = known.filter(({ metadata }) => coversNamespace(environment, metadata.name));
  return { policies, bindings, params: merged([], params), namespaces, webhooks, unreadable };
}
