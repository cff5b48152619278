// Valid objects of each native kind that has rules, for the generator to change.
import type { JsonObject, Resource } from "@/lib/model/resource";

const labels = { app: "web" };
const selector = { matchLabels: labels };
const rbac = "rbac.authorization.k8s.io";

export const plainPod = { containers: [{ name: "web", image: "example.com/web:1" }] };

const busyPod = {
  initContainers: [{ name: "setup", image: "busybox" }],
  containers: [
    {
      name: "web",
      image: "example.com/web:1",
      ports: [{ name: "http", containerPort: 80 }],
      env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
      resources: { requests: { cpu: "100m" }, limits: { cpu: 1, memory: "1Gi" } },
      readinessProbe: { httpGet: { port: "http" } },
      volumeMounts: [{ name: "data", mountPath: "/data" }],
      securityContext: { runAsNonRoot: true },
    },
  ],
  volumes: [
    { name: "data", persistentVolumeClaim: { claimName: "data" } },
    { name: "files", projected: { sources: [{ configMap: { name: "web", items: [{ key: "a", path: "a" }] } }] } },
    { name: "spare" },
  ],
};

const placedPod = {
  ...plainPod,
  securityContext: { runAsUser: 1000 },
  tolerations: [{ key: "app", value: "web" }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector: selector }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }] }],
      },
    },
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone", labelSelector: selector }] },
  },
};

export const restrictedPod = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
  containers: [
    {
      ...plainPod.containers[0],
      livenessProbe: { tcpSocket: { port: 80 } },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    },
  ],
  volumes: [{ name: "data" }],
};

const pods = [plainPod, busyPod, placedPod];
const workload = (spec: object) => ({ selector, template: { metadata: { labels }, spec } });
const job = (more = {}) => ({ template: { spec: { ...plainPod, restartPolicy: "Never" } }, ...more });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const ports = [{ name: "http", port: 80 }];
const backend = { service: { name: "web", port: { number: 80 } } };
const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
const binding = { roleRef: { kind: "ClusterRole", name: "view" }, subjects: [{ kind: "ServiceAccount", name: "web", namespace: "dev" }] };

const objects = (apiVersion: string, kind: string, ...bodies: object[]) =>
  bodies.map((body) => ({ apiVersion, kind, metadata: { name: "web" }, ...body }) as Resource);
const specs = (apiVersion: string, kind: string, ...all: object[]) =>
  objects(apiVersion, kind, ...all.map((spec) => ({ spec }) as JsonObject));

export const samples: Resource[] = [
  ...specs("v1", "Pod", ...pods),
  ...specs("apps/v1", "Deployment", ...pods.map(workload), workload(busyPod), {
    ...workload(plainPod),
    strategy: { rollingUpdate: { maxSurge: 0 } },
  }),
  ...specs("apps/v1", "ReplicaSet", workload(plainPod)),
  ...specs("apps/v1", "DaemonSet", workload({ ...busyPod, hostNetwork: true }), {
    ...workload(plainPod),
    updateStrategy: { rollingUpdate: {} },
  }),
  ...specs(
    "apps/v1",
    "StatefulSet",
    ...[plainPod, busyPod].map((pod) => ({
      ...workload(pod),
      serviceName: "web",
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
    })),
  ),
  ...specs(
    "batch/v1",
    "Job",
    job(),
    job({ suspend: true, podFailurePolicy: { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [1] } }] } }),
    job({ completionMode: "Indexed", completions: 5, successPolicy: { rules: [{ succeededIndexes: "0-2" }] } }),
    { ...workload({ ...plainPod, restartPolicy: "OnFailure" }), manualSelector: true },
  ),
  ...specs(
    "batch/v1",
    "CronJob",
    ...[{}, { timeZone: "UTC" }].map((more) => ({ schedule: "0 3 * * *", jobTemplate: { spec: job() }, ...more })),
  ),
  ...specs(
    "v1",
    "Service",
    { ports, selector: labels },
    { ports, clusterIP: "None" },
    {
      ports: [
        { name: "http", port: 80, nodePort: 30080 },
        { name: "dns", port: 53 },
      ],
      type: "NodePort",
    },
    { ports, type: "LoadBalancer", externalTrafficPolicy: "Local" },
    { type: "ExternalName", externalName: "example.com" },
  ),
  ...specs("v1", "PersistentVolumeClaim", claim, { ...claim, storageClassName: "fast" }),
  ...objects("v1", "ConfigMap", { data: { a: "b" } }, { data: { a: "b" }, immutable: true }),
  ...objects("v1", "Secret", { stringData: { a: "b" } }, { type: "kubernetes.io/tls", data: { "tls.crt": "YQ==", "tls.key": "YQ==" } }),
  ...objects("v1", "Namespace", { metadata: { name: "web", labels: { "pod-security.kubernetes.io/enforce": "baseline" } } }),
  ...objects("v1", "ServiceAccount", {}),
  ...objects(`${rbac}/v1`, "Role", { rules }),
  ...objects(`${rbac}/v1`, "ClusterRole", { rules }),
  ...objects(`${rbac}/v1`, "RoleBinding", binding),
  ...objects(`${rbac}/v1`, "ClusterRoleBinding", binding),
  ...specs("policy/v1", "PodDisruptionBudget", { selector, minAvailable: 1 }),
  ...specs(
    "networking.k8s.io/v1",
    "Ingress",
    { rules: [{ host: "example.com", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
    { defaultBackend: backend, tls: [{ hosts: ["example.com"] }] },
  ),
  ...specs(
    "networking.k8s.io/v1",
    "NetworkPolicy",
    { ingress: [{ from: [{ ipBlock: { cidr: "10.0.0.0/8" } }], ports: [{ port: 80 }] }] },
    { egress: [{ to: [{ podSelector: selector }] }] },
  ),
  ...specs("autoscaling/v1", "HorizontalPodAutoscaler", { scaleTargetRef, maxReplicas: 5 }),
  ...specs(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    { scaleTargetRef, maxReplicas: 5, behavior: { scaleDown: { policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] } } },
    {
      scaleTargetRef,
      maxReplicas: 5,
      metrics: [{ type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 50 } } }],
    },
  ),
];
