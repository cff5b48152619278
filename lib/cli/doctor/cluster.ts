import { readFileSync } from "node:fs";
import type { V1PolicyRule, V1SelfSubjectAccessReview, VersionInfo } from "@kubernetes/client-node";
import { deepEqual } from "fast-equals";
import { parse } from "yaml";
import { fieldsMissingFrom } from "@/lib/catalog/service-platform";
import { isApiError } from "@/lib/cluster/api-error";
import { loadClusters } from "@/lib/cluster/clusters";
import type { Cluster } from "@/lib/cluster/contract";
import { discoverKind } from "@/lib/cluster/discovery";
import type { Variables } from "@/lib/config/check";
import { groupOfEntry, isEntryFor, kindOfEntry, nameOfEntry } from "@/lib/config/kind-entries";
import { packageFile } from "@/lib/config/package-root";
import type { KindHints, PlatformConfig } from "@/lib/config/platform-config";
import { microserviceCrdName, type Crd } from "@/lib/model/crd";
import { helmValuesKind } from "@/lib/model/helm-values";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { withGroup } from "@/lib/model/resource";
import { compile } from "@/lib/validation";
import { silentLog } from "../schema/cluster-source";
import { runChecks, ok, problem, warning, type Check } from "./check";

type Rule = Required<Pick<V1PolicyRule, "apiGroups" | "resources" | "verbs">> & Pick<V1PolicyRule, "resourceNames">;

async function mayDo(cluster: Cluster, verb: string, group: string, plural: string, name?: string, namespace?: string): Promise<boolean> {
  const [resource, subresource] = plural.split("/");
  const body = {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectAccessReview",
    spec: { resourceAttributes: { verb, group, resource, subresource, name, namespace } },
  };
  const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  const { status } = await cluster.request<V1SelfSubjectAccessReview>({ method: "POST", path, body });
  return status?.allowed === true;
}

/** Lists the rights that the user has neither cluster-wide nor in every one of those namespaces. */
async function missingRights(cluster: Cluster, rules: Rule[], namespaces: string[]): Promise<string[]> {
  const lines: string[] = [];
  for (const {
    apiGroups: [group = ""],
    resources,
    resourceNames: [name] = [],
    verbs,
  } of rules) {
    for (const resource of resources) {
      const isAllowed = async (verb: string): Promise<boolean> =>
        (await mayDo(cluster, verb, group, resource, name)) ||
        (namespaces.length > 0 &&
          (await Promise.all(namespaces.map((namespace) => mayDo(cluster, verb, group, resource, name, namespace)))).every(Boolean));
      const allowed = await Promise.all(verbs.map(isAllowed));
      if (allowed.includes(false))
        lines.push(`${verbs.filter((_verb, index) => !allowed[index]).join(", ")} ${[resource, group].filter(Boolean).join(".")}`);
    }
  }
  return lines;
}

/** Compares the rights of the kubeconfig's user with the roles that the chart gives the portal. */
async function checkRights(cluster: Cluster, resources: string[], namespaces: string[], hasSignIn: boolean): Promise<Check[]> {
  const roles = parse(readFileSync(packageFile("deploy/chart/roles.yaml"), "utf8")) as Record<
    "portal" | "portal-platform",
    { onKinds: string[]; rules: Rule[] }
  >;
  const onKinds = resources.map((name) => ({
    apiGroups: [groupOfEntry({ crd: name })],
    resources: [name.split(".")[0]!],
    verbs: roles.portal.onKinds,
  }));
  const isReview = ({ verbs }: Rule): boolean => verbs.includes("create");
  const platform = roles["portal-platform"].rules;
  const needed = [
    ...(await missingRights(cluster, onKinds, namespaces)),
    ...(hasSignIn ? await missingRights(cluster, platform.filter(isReview), []) : []),
  ];
  const useful = [
    ...(await missingRights(cluster, roles.portal.rules, namespaces)),
    ...(await missingRights(
      cluster,
      platform.filter((rule) => !isReview(rule)),
      [],
    )),
  ];
  if (needed.length + useful.length === 0) return [ok("Its user has every right that the portal needs.")];
  return [
    ...(needed.length > 0 ? [problem("Its user lacks rights that the portal needs. Bind the chart's portal roles to it:", needed)] : []),
    ...(useful.length > 0 ? [warning("Its user lacks these rights, so the portal shows and checks less:", useful)] : []),
  ];
}

async function checkCrd(cluster: Cluster, name: string, inGit: Crd | undefined): Promise<Check> {
  try {
    const live = await cluster.request<Crd>({
      path: `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${encodeURIComponent(name)}`,
    });
    const missing = name === microserviceCrdName ? fieldsMissingFrom(live) : [];
    const copy = inGit && fieldsMissingFrom(inGit).length > 0 ? "Replace the copy in Git with" : "Apply";
    if (missing.length > 0)
      return warning(
        `Its CRD ${name} is older than this Slipway, so services cannot have ${missing.join(", ")}. ${copy} ${packageFile("crd/microservice.yaml")}, and upgrade the operator. No pod restarts.`,
      );
    const schemasOf = ({ spec }: Crd): unknown => spec.versions.map((version) => [version.name, version.served, version.schema]);
    const differs = inGit && !deepEqual(schemasOf(inGit), schemasOf(live));
    return differs
      ? warning(`Its CRD ${name} differs from the one in Git, which the form validates against. Sync it.`)
      : ok(`It has the CRD ${name}.`);
  } catch (error) {
    if (isApiError(error, 403)) return warning(`Its user may not read the CRD ${name}, so it was not checked.`);
    if (!isApiError(error, 404)) throw error;
    return problem(
      `It lacks the CRD ${name}. ${name === microserviceCrdName ? `Apply ${packageFile("crd/microservice.yaml")}.` : "Install it, or correct its name in slipway.yaml."}`,
    );
  }
}

/** `resource` is the kind as a role names it, where that is known. */
async function checkKind(cluster: Cluster, entry: KindHints, crds: Crd[]): Promise<{ check: Check; resource?: string }> {
  const inGit = crds.find((crd) => isEntryFor(entry, kindSchemaOfCrd(crd)));
  const crdName = entry.crd ?? inGit?.metadata.name;
  if (crdName) return { check: await checkCrd(cluster, crdName, inGit), resource: crdName };
  if (entry.kind === helmValuesKind.kind) return { check: ok("HelmValues needs no CRD, since it is read from Git.") };
  const served = await discoverKind(cluster, groupOfEntry(entry), kindOfEntry(entry)!, entry.version);
  if (!served) return { check: problem(`It does not serve ${entry.kind}. Install its CRD, or correct its name in slipway.yaml.`) };
  return { check: ok(`It serves ${entry.kind}.`), resource: withGroup(served.plural, served.group) };
}

export async function checkClusters(variables: Variables, { environments, kinds }: PlatformConfig, crds: Crd[]): Promise<Check[]> {
  const clusters = loadClusters(variables, silentLog);
  const checks: Check[] = [];
  for (const context of new Set(environments.map(({ cluster }) => cluster))) {
    const served = environments.filter(({ cluster }) => cluster === context);
    const names = served.map(({ name }) => name).join(", ");
    const cluster = clusters.get(context);
    if (!cluster) {
      const absent = `The kubeconfig has no context "${context}", which slipway.yaml names for ${names}.`;
      checks.push(
        context ? problem(absent) : warning(`There is no cluster for ${names}, so rights and CRDs were not checked. Set KUBECONFIG.`),
      );
      continue;
    }
    const namespaces = served.flatMap((environment) => environment.namespaces ?? ["*"]);
    const found = await runChecks(async () => {
      const { gitVersion } = await cluster.request<VersionInfo>({ path: "/version" });
      const ofKinds = await Promise.all(kinds.map((entry) => checkKind(cluster, entry, crds)));
      return [
        ok(`${cluster.name} serves ${names}, with Kubernetes ${gitVersion}.`),
        ...ofKinds.map(({ check }) => check),
        ...(await checkRights(
          cluster,
          ofKinds.flatMap(({ resource }) => resource ?? []),
          namespaces.every((name) => /^[a-z\d-]+$/.test(name)) ? namespaces : [],
          Boolean(variables.SLIPWAY_OIDC_ISSUER?.trim()),
        )),
      ];
    });
    checks.push(...found.map((check) => (found.length === 1 ? { ...check, message: `${cluster.name}: ${check.message}` } : check)));
  }
  return checks;
}

/** Checks the kinds on offer, and their CRDs in Git. One that is not in Git comes from the cluster, and `checkClusters` checks it. */
export async function checkSchemas({ kinds }: PlatformConfig, crds: Crd[]): Promise<Check[]> {
  const offered = crds.filter((crd) => kinds.some((entry) => isEntryFor(entry, kindSchemaOfCrd(crd))));
  const checks = offered.map((crd) =>
    runChecks(async () => (await compile(crd), [ok(`The CRD ${crd.metadata.name} in Git can be used.`)])),
  );
  const granting = kinds.filter((entry) => groupOfEntry(entry) === "rbac.authorization.k8s.io").map(nameOfEntry);
  const risk =
    "These kinds grant rights, so whoever may propose one can ask for any right that the syncer has. Require the platform team's review:";
  return [...(await Promise.all(checks)).flat(), ...(granting.length > 0 ? [warning(risk, granting)] : [])];
}
