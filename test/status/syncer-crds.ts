// Only the fields that the tests write, with the names and types of the published CRDs. Anything else is refused on apply.
const [string, boolean, integer] = ["string", "boolean", "integer"].map((type) => ({ type }));
const object = (properties: object, required: string[] = []) => ({ type: "object", properties, required });
const list = (items: object) => ({ type: "array", items });

function crd(group: string, version: string, kind: string, properties: object) {
  const plural = `${kind.toLowerCase().replace(/y$/, "ie")}s`;
  const versions = [{ name: version, served: true, storage: true, schema: { openAPIV3Schema: object(properties) } }];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: `${plural}.${group}` }, spec };
}

const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const helm = object({ valueFiles: list(string), valuesObject: anything });
const source = object(
  { repoURL: string, path: string, chart: string, targetRevision: string, directory: object({ recurse: boolean }), helm },
  ["repoURL"],
);
const revisions = { revision: string, revisions: list(string) };
const applicationSpec = object(
  {
    project: string,
    sourceHydrator: object({ drySource: source, syncSource: object({ targetBranch: string, path: string }) }),
    source,
    sources: list(source),
    destination: object({ server: string, name: string, namespace: string }),
    syncPolicy: object({ automated: object({ enabled: boolean, prune: boolean }) }),
  },
  ["destination", "project"],
);
const git = object({ repoURL: string, revision: string, directories: list(object({ path: string, exclude: boolean }, ["path"])) }, [
  "repoURL",
  "revision",
]);
const operationState = object(
  { phase: string, message: string, startedAt: string, operation: object({}), syncResult: object(revisions, ["revision"]) },
  ["operation", "phase", "startedAt"],
);
const fluxCondition = { type: string, status: string, reason: string, message: string, lastTransitionTime: string };

export const syncerCrds = [
  crd("argoproj.io", "v1alpha1", "Application", {
    spec: applicationSpec,
    status: object({
      health: object({ status: string }),
      sync: object({ status: string, comparedTo: object({ source }), ...revisions }, ["status"]),
      operationState,
      history: list(object({ id: integer, deployedAt: string, ...revisions }, ["deployedAt", "id"])),
      conditions: list(object({ type: string, message: string }, ["message", "type"])),
    }),
  }),
  crd("argoproj.io", "v1alpha1", "ApplicationSet", {
    spec: object({ generators: list(object({ git })), template: object({ metadata: object({ name: string }), spec: applicationSpec }) }, [
      "generators",
      "template",
    ]),
  }),
  crd("source.toolkit.fluxcd.io", "v1", "GitRepository", { spec: object({ interval: string, url: string }, ["interval", "url"]) }),
  crd("kustomize.toolkit.fluxcd.io", "v1", "Kustomization", {
    spec: object(
      {
        interval: string,
        path: string,
        prune: boolean,
        suspend: boolean,
        sourceRef: object({ kind: string, name: string }, ["kind", "name"]),
      },
      ["interval", "prune", "sourceRef"],
    ),
    status: object({
      observedGeneration: integer,
      lastAppliedRevision: string,
      conditions: list(object(fluxCondition, Object.keys(fluxCondition))),
    }),
  }),
];

export const helmReleaseCrd = crd("helm.toolkit.fluxcd.io", "v2", "HelmRelease", {
  spec: object({ targetNamespace: string, values: anything, valuesFrom: list(object({ kind: string, name: string, valuesKey: string })) }),
  status: object({ conditions: list(object(fluxCondition, Object.keys(fluxCondition))) }),
});
