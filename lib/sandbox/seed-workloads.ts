// The examples that are not Microservices: a plain Deployment, a Helm release, and a policy for both.
import { toYaml } from "@/lib/manifests/write";
import { ownerLabel } from "@/lib/model/resource";
import { samplePorts } from "./sample-images";
import type { Files } from "./seed";

/** Dev runs ahead of prod, so that there is something to promote. */
const tags = { dev: "0.2.0", prod: "0.1.0" };

export function deploymentFiles(registry: string): Files {
  const [name, image] = ["mailer", `${registry}/mailer`];
  const kustomization = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization" };
  const labels = { "app.kubernetes.io/name": name };
  const container = {
    name,
    image,
    ports: [{ containerPort: samplePorts.mailer }],
    env: [{ name: "LOG_LEVEL", value: "info" }],
    resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "128Mi" } },
  };
  const overlays = Object.entries(tags).map(([environment, newTag]) => [
    `apps/${name}/overlays/${environment}/kustomization.yaml`,
    toYaml({ ...kustomization, namespace: `todo-${environment}`, resources: ["../../base"], images: [{ name: image, newTag }] }),
  ]);
  return {
    [`apps/${name}/base/kustomization.yaml`]: toYaml({ ...kustomization, resources: ["deployment.yaml"] }),
    [`apps/${name}/base/deployment.yaml`]: toYaml({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name, labels: { [ownerLabel]: "todo-team" } },
      spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
    }),
    ...Object.fromEntries(overlays),
  };
}

const wikiValues = (registry: string): string => `# The wiki's container image.
image:
  repository: ${registry}/wiki
  tag: ${tags.prod}
  digest: ""

# How many pods serve the wiki.
replicas: 1

# The name at the top of each page.
title: Team wiki
`;

const wikiSchema = {
  type: "object",
  required: ["image"],
  properties: { replicas: { type: "integer", minimum: 0, maximum: 10 }, title: { type: "string", maxLength: 60 } },
};

const wikiTemplate = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
  labels:
    ${ownerLabel}: todo-team
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: wiki
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wiki
    spec:
      containers:
        - name: wiki
          image: "{{ .Values.image.repository }}{{ with .Values.image.tag }}:{{ . }}{{ end }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
          ports:
            - containerPort: ${samplePorts.wiki}
          env:
            - name: TITLE
              value: {{ .Values.title | quote }}
`;

/** A chart, and for each environment an Argo CD Application and a file of values. Gitea serves both the images and the repository. */
export function releaseFiles(registry: string): Files {
  const releases = Object.entries(tags).flatMap(([environment, tag]) => {
    const values = `releases/${environment}/wiki.yaml`;
    const application = {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { name: `wiki-${environment}`, namespace: "argocd" },
      spec: {
        project: "default",
        source: { repoURL: `http://${registry}/gitops.git`, path: "charts/wiki", helm: { valueFiles: [`/${values}`] } },
        destination: { server: "https://kubernetes.default.svc", namespace: `todo-${environment}` },
        syncPolicy: { automated: { prune: true } },
      },
    };
    return [
      [values, toYaml({ image: { tag }, replicas: environment === "prod" ? 2 : 1 })],
      [`argocd/wiki-${environment}.yaml`, toYaml(application)],
    ];
  });
  return {
    "charts/wiki/Chart.yaml": toYaml({ apiVersion: "v2", name: "wiki", version: "1.0.0" }),
    "charts/wiki/values.yaml": wikiValues(registry),
    "charts/wiki/values.schema.json": `${JSON.stringify(wikiSchema, null, 2)}\n`,
    "charts/wiki/templates/deployment.yaml": wikiTemplate,
    ...Object.fromEntries(releases),
  };
}

export const latestTagPolicy = `# Warns of an image whose tag is latest. To refuse it instead, change Warn to Deny.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-latest-tag
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments]
  validations:
    - expression: object.spec.template.spec.containers.all(container, !container.image.endsWith(":latest"))
      message: The tag latest can move, so a rollback may not bring this version back. Use a version or a digest
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-latest-tag
spec:
  policyName: no-latest-tag
  validationActions: [Warn]
`;
