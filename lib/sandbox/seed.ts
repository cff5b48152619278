import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import { toYaml } from "@/lib/manifests/write";
import { ownerLabel, type JsonObject, type Resource } from "@/lib/model/resource";
import { samplePorts } from "./sample-images";
import { deploymentFiles, latestTagPolicy, releaseFiles } from "./seed-workloads";

export const environments = ["dev", "prod"] as const;
export const crdFiles = { "crds/microservice.yaml": "crd/microservice.yaml", "crds/database.yaml": "crd/examples/database-crd.yaml" };

export type Files = Record<string, string>;
type Overrides = Partial<Record<(typeof environments)[number], JsonObject>>;

export const readPackageFile = (path: string): string => readFileSync(packageFile(path), "utf8");

export function platformConfigFor(teams: string[]): string {
  const environmentLines = environments.map(
    (name) => `  - name: ${name}
    path: [apps/*/overlays/${name}, releases/${name}]
    namespaces: [${teams.map((team) => `${team}-${name}`).join(", ")}]
    reviewers: [reviewer]
`,
  );
  return `# What the portal offers, and where changes go.
crds: [crds]
reviews: {publish: true}
policies: [policies]
kinds:
  - crd: microservices.platform.example.io
    images: [spec.image]
  - crd: databases.platform.example.io
    description: A managed SQL database. In the sandbox, a stand-in marks it ready.
    titles:
      spec.storageGiB: Storage (GiB)
    order: [spec.engine, spec.size, spec.storageGiB, spec.highAvailability, spec.users, spec.backups]
    promote: [spec.users, spec.parameters]
    presets:
      - name: Development
        description: Small, with no standby.
        values:
          spec: {engine: postgres, size: small}
      - name: Production
        description: A standby in another zone, and two weeks of backups.
        values:
          spec: {engine: postgres, size: medium, storageGiB: 100, highAvailability: true, backups: {retentionDays: 14}}
  - kind: Deployment.apps
  - kind: HelmValues
environments:
${environmentLines.join("")}`;
}

/** Returns a base, and an overlay for each environment that patches the spec where it differs. */
function appFiles(team: string, { apiVersion, kind, metadata: { name }, spec }: Resource, overrides: Overrides): Files {
  const kustomization = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization" };
  const file = `${kind.toLowerCase()}.yaml`;
  const files: Files = {
    [`apps/${name}/base/kustomization.yaml`]: toYaml({ ...kustomization, resources: [file] }),
    [`apps/${name}/base/${file}`]: toYaml({ apiVersion, kind, metadata: { name, labels: { [ownerLabel]: `${team}-team` } }, spec }),
  };
  for (const environment of environments) {
    const overlay = `apps/${name}/overlays/${environment}`;
    const patches = overrides[environment] && [{ path: file }];
    files[`${overlay}/kustomization.yaml`] = toYaml({
      ...kustomization,
      namespace: `${team}-${environment}`,
      resources: ["../../base"],
      patches,
    });
    if (patches) files[`${overlay}/${file}`] = toYaml({ apiVersion, kind, metadata: { name }, spec: overrides[environment] });
  }
  return files;
}

/** Dev runs ahead of prod, so that there is something to promote. */
export function serviceFiles(team: string, name: keyof typeof samplePorts, registry: string): Files {
  const spec = { image: `${registry}/${name}:0.1.0`, port: samplePorts[name] };
  const service = { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata: { name }, spec };
  return appFiles(team, service, { dev: { image: `${registry}/${name}:0.2.0` } });
}

const readme = `# The sandbox's GitOps repository

The portal opens its pull requests here. Merge one, and a stand-in for Argo CD or Flux applies it to the sandbox's cluster.

| Path | Holds |
| --- | --- |
| \`slipway.yaml\` | The kinds and environments that the portal offers |
| \`crds/\` | The schemas that its forms come from |
| \`policies/\` | Admission policies, which the form applies as the cluster does |
| \`apps/NAME/base\` | What a resource's environments share |
| \`apps/NAME/overlays/ENVIRONMENT\` | What is applied to that environment |
| \`charts/NAME\` | A Helm chart |
| \`releases/ENVIRONMENT\` | The values of each Helm release in that environment |
| \`argocd/\` | The Applications that join a chart to its values |
`;

/** The custom resources, as Kustomize bases and overlays, with their CRDs. */
export function customResourceFiles(registry: string): Files {
  return {
    ...Object.fromEntries(Object.entries(crdFiles).map(([path, source]) => [path, readPackageFile(source)])),
    ...serviceFiles("todo", "todo-api", registry),
    ...serviceFiles("todo", "web", registry),
    ...appFiles("todo", parse(readPackageFile("crd/examples/todo-db.yaml")), { prod: { size: "medium", highAvailability: true } }),
  };
}

export function seedFiles(registry: string): Files {
  return {
    "README.md": readme,
    "slipway.yaml": platformConfigFor(["todo"]),
    "policies/no-latest-tag.yaml": latestTagPolicy,
    ...customResourceFiles(registry),
    ...deploymentFiles(registry),
    ...releaseFiles(registry),
  };
}
