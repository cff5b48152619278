// Statuses in the shapes that these projects' controllers write.
import { expect, test } from "vitest";
import { allConditionsOf, assess } from "@/lib/health/health";

const is = (type: string, status = "True", reason?: string, observedGeneration?: number) => ({ type, status, reason, observedGeneration });
const conditions = (...all: object[]) => ({ conditions: all });
const of =
  (group: string, kind: string, usualSpec = {}) =>
  (status: object, spec = usualSpec) =>
    ({ apiVersion: `${group}/v1`, kind, metadata: { name: "a", namespace: "todo", generation: 2 }, spec, status }) as never;

const composite = of("example.org", "Database");
const gatewayApi = "gateway.networking.k8s.io";
const gateway = of(gatewayApi, "Gateway");
const route = of(gatewayApi, "HTTPRoute", { parentRefs: [{ name: "edge" }, { name: "inner", namespace: "infra" }] });
const parent = (parentRef: object, ...all: object[]) => ({ parentRef, conditions: all });
const [accepted, programmed] = [is("Accepted", "True", "Accepted", 2), is("Programmed", "True", "Programmed", 2)];
const edge = parent({ name: "edge", namespace: "todo" }, accepted);
const inner = (...all: object[]) => parent({ name: "inner", namespace: "infra" }, ...all);
const listening = (...all: object[]) => gateway({ conditions: [accepted, programmed], listeners: [{ name: "https", conditions: all }] });
const kustomization = of("kustomize.toolkit.fluxcd.io", "Kustomization");
const retrying = (reason: string) => conditions(is("Reconciling", "True", "ProgressingWithRetry", 2), is("Ready", "False", reason, 2));
const certificate = of("cert-manager.io", "Certificate");
const source = { repoURL: "https://example.com/gitops", path: "web" };
const application = of("argoproj.io", "Application", { source: { ...source, directory: { recurse: false } } });
const argo = (health: string, sync = "Synced", compared = source) => ({
  health: { status: health },
  sync: { status: sync, comparedTo: { source: compared } },
});
const volume = of("longhorn.io", "Volume");

// prettier-ignore
test.each<[string, never, string, string?]>([
  ["Crossplane: ready and synced", composite(conditions(is("Ready"), is("Synced"))), "ready"],
  ["Crossplane: an error beside an old Ready", composite(conditions(is("Ready"), is("Synced", "False", "ReconcileError"))), "failed", "ReconcileError"],
  ["Crossplane: paused", composite(conditions(is("Ready"), is("Synced", "False", "ReconcilePaused"))), "progressing", "ReconcilePaused"],
  ["Crossplane: synced at the last generation", composite(conditions(is("Ready"), is("Synced", "True", "ReconcileSuccess", 1))), "progressing", "generation 2"],
  ["Crossplane: an error at the last generation", composite(conditions(is("Ready"), is("Synced", "False", "ReconcileError", 1))), "progressing", "generation 2"],
  ["Crossplane: a failed background update", composite(conditions(is("Ready"), is("Synced"), is("LastAsyncOperation", "False", "AsyncUpdateFailure"))), "failed"],
  ["Crossplane: only synced", composite(conditions(is("Synced"))), "unknown"],
  ["Crossplane: a healthy provider", of("pkg.crossplane.io", "Provider")(conditions(is("Installed"), is("Healthy"))), "ready"],
  ["Gateway: the CRD's default", gateway(conditions({ ...is("Accepted", "Unknown", "Pending"), lastTransitionTime: "1970-01-01T00:00:00Z" })), "unknown"],
  ["Gateway: only accepted", gateway(conditions(accepted)), "unknown"],
  ["Gateway: waiting for an address", gateway(conditions(accepted, is("Programmed", "False", "AddressNotAssigned", 2))), "progressing"],
  ["Gateway: programmed at the last generation", gateway(conditions(accepted, is("Programmed", "True", "Programmed", 1))), "progressing"],
  ["Gateway: programmed", listening(accepted, programmed, is("Conflicted", "False")), "ready"],
  ["Gateway: a listener without its certificate", listening(accepted, is("ResolvedRefs", "False", "InvalidCertificateRef", 2)), "failed", "Listener https: InvalidCertificateRef"],
  ["Gateway: listeners in conflict", listening(is("Conflicted", "True", "HostnameConflict", 2)), "failed"],
  ["GatewayClass: accepted", of(gatewayApi, "GatewayClass")(conditions(accepted)), "ready"],
  ["route: accepted by each parent", route({ parents: [edge, inner(accepted)] }), "ready"],
  ["route: a parent that says nothing", route({ parents: [edge] }), "progressing", "inner"],
  ["route: a parent that is behind", route({ parents: [edge, inner(is("Accepted", "True", "Accepted", 1))] }), "progressing", "generation 2"],
  ["route: a missing backend", route({ parents: [edge, inner(accepted, is("ResolvedRefs", "False", "BackendNotFound", 2))] }), "failed", "Parent inner: BackendNotFound"],
  ["route: a dropped rule", route({ parents: [edge, inner(accepted, is("PartiallyInvalid", "True", "UnsupportedValue", 2))] }), "failed"],
  ["route: a former parent's report", route({ parents: [edge, inner(accepted), parent({ name: "old" }, is("Accepted", "False", "NotAllowedByListeners", 1))] }), "ready"],
  ["policy: refused", of("example.org", "Policy")({ ancestors: [{ ancestorRef: { name: "edge" }, conditions: [is("Accepted", "False", "Conflicted", 2)] }] }), "failed"],
  ["Flux: a failure, which leaves the status's generation behind", kustomization({ observedGeneration: 1, ...retrying("BuildFailed") }), "failed", "BuildFailed"],
  ["Flux: a first failure", kustomization({ observedGeneration: -1, ...retrying("BuildFailed") }), "failed"],
  ["Flux: waiting for a dependency", kustomization({ observedGeneration: 1, ...retrying("DependencyNotReady") }), "progressing"],
  ["Flux: suspended", kustomization({ observedGeneration: 1, ...conditions(is("Ready")) }, { suspend: true }), "progressing", "suspended"],
  ["cert-manager: issuing beside a valid certificate", certificate(conditions(is("Ready"), is("Issuing", "True", "Renewing", 2))), "progressing"],
  ["cert-manager: a failed issuance", certificate(conditions(is("Ready"), is("Issuing", "False", "Failed", 2))), "failed"],
  ["cert-manager: issued", certificate(conditions(is("Ready"), is("Issuing", "False", "Issued", 2))), "ready"],
  ["cert-manager: a broken issuer", of("cert-manager.io", "ClusterIssuer")(conditions(is("Ready", "False", "ErrGetKeyPair", 2))), "failed"],
  ["Argo CD: healthy and synced", application(argo("Healthy")), "ready"],
  ["Argo CD: healthy at another path", application(argo("Healthy", "Synced", { ...source, path: "old" })), "progressing", "not yet compared"],
  ["Argo CD: out of sync", application(argo("Healthy", "OutOfSync")), "progressing"],
  ["Argo CD: degraded", application(argo("Degraded")), "failed"],
  ["Argo CD: an error", application({ ...argo("Healthy", "Unknown"), ...conditions({ type: "ComparisonError", message: "no path" }) }), "failed", "no path"],
  ["Argo CD: a warning", application({ ...argo("Healthy"), ...conditions({ type: "OrphanedResourceWarning" }) }), "ready"],
  ["Argo CD: a set that is up to date", of("argoproj.io", "ApplicationSet")(conditions(is("ErrorOccurred", "False"), is("ResourcesUpToDate"))), "ready"],
  ["Argo CD: a set with an error", of("argoproj.io", "ApplicationSet")(conditions(is("ErrorOccurred"), is("ResourcesUpToDate", "False"))), "failed"],
  ["Longhorn: attached", volume({ state: "attached", robustness: "healthy", ...conditions(is("Scheduled"), is("Restore", "False")) }), "ready"],
  ["Longhorn: detached", volume({ state: "detached", robustness: "unknown" }), "ready"],
  ["Longhorn: degraded", volume({ state: "attached", robustness: "degraded" }), "progressing"],
  ["Longhorn: faulted", volume({ state: "detached", robustness: "faulted" }), "failed"],
  ["Longhorn: no room", volume({ state: "detached", ...conditions(is("Scheduled", "False", "ReplicaSchedulingFailure")) }), "failed"],
  ["Longhorn: an unreachable backup target", of("longhorn.io", "BackupTarget")({ available: false, ...conditions(is("Unavailable")) }), "failed"],
  ["any kind: degraded beside Ready", composite(conditions(is("Ready"), is("Degraded"))), "failed"],
  ["any kind: only accepted", composite(conditions(accepted)), "unknown"],
])("%s", (_case, object, health, message = "") => {
  expect(assess(object).health).toBe(health);
  expect(assess(object).message ?? "").toContain(message);
});

test("a route's conditions are those of its parents", () => {
  expect(allConditionsOf(route({ parents: [edge] }))).toMatchObject([{ type: "Accepted", message: "Parent edge: Accepted" }]);
});
