import { readFileSync } from "node:fs";
import picomatch from "picomatch";
import { z } from "zod";
import { explain, PortalError } from "@/lib/model/errors";
import { isHostName, sizeNames, type SizeName } from "@/lib/model/microservice";
import { isJsonObject, type Path } from "@/lib/model/resource";
import { misconfigured } from "./check";
import { parseSettingsFile } from "./settings-file";

const text = z.string("must be text; put it in quotes");
const labelValue = text.regex(/^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/, "use up to 63 letters, digits, dots, dashes and underscores");
const quantity = z
  .union([z.number(), z.string()])
  .transform(String)
  .pipe(z.string().regex(/^\d*\.?\d+([KMGTPE]i|[numkMGTPE]|e\d+)?$/, "must be a quantity, such as 250m or 512Mi"));
const quantities = z.record(z.string(), quantity).optional();
/** These fields are passed on unchecked. The API server validates them strictly, and any error appears in each service's status. */
const kubernetesFields = z.record(z.string(), z.json());
const resources = z.strictObject({ requests: quantities, limits: quantities });
const count = z.int().min(1);
const range = z
  .strictObject({ min: count, max: count, targetCpuPercent: count.default(70) })
  .refine(({ min, max }) => min < max, "max must be more than min; for a fixed count, write one number");
const size = z.strictObject({
  replicas: z.union([count, range], { error: replicasProblem }).optional(),
  resources: resources.optional(),
});
const domain = z.string().trim().toLowerCase().refine(isHostName, "must be a domain with no scheme and no *, such as apps.example.com");

/** What may differ by namespace. A key that is left out keeps the value that it had. */
const layerSchema = z
  .strictObject({
    /** Null leaves the count to an autoscaler. */
    replicas: count.nullable(),
    progressDeadlineSeconds: count,
    labels: z.record(z.string(), labelValue),
    podAnnotations: z.record(z.string(), text),
    probes: z.strictObject({
      readiness: kubernetesFields.nullish(),
      liveness: kubernetesFields.nullish(),
      startup: kubernetesFields.nullish(),
    }),
    resources,
    sizes: z.strictObject({ small: size, medium: size, large: size }).partial(),
    spreadOver: z.array(text.min(1)),
    podSecurityContext: kubernetesFields,
    securityContext: kubernetesFields,
    imagePullSecrets: z.array(text),
    env: z.record(z.string(), text),
    openTelemetry: z
      .strictObject({
        endpoint: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }),
        protocol: z.enum(["grpc", "http/protobuf", "http/json"]),
        attributes: z.record(z.string(), text),
      })
      .partial(),
    hosts: z
      .strictObject({
        domains: z.array(domain),
        scheme: z.enum(["https", "http"]),
        annotations: z.record(z.string(), text),
        ingress: z.strictObject({ className: text.min(1), tlsSecret: text.min(1) }).partial(),
        /** With a Gateway, the operator makes HTTPRoutes in place of Ingresses. */
        gateway: z.strictObject({ name: text.min(1), namespace: text.min(1).optional(), sectionName: text.min(1).optional() }).nullable(),
      })
      .partial(),
  })
  .partial();

type Layer = z.infer<typeof layerSchema>;
export type Size = Required<z.infer<typeof size>>;

/** The settings that hold in one namespace. */
export interface NamespaceSettings extends Required<Omit<Layer, "sizes" | "hosts">> {
  sizes: Record<SizeName, Size>;
  hosts: Required<NonNullable<Layer["hosts"]>>;
}

export interface OperatorSettings extends NamespaceSettings {
  version: 1;
  namespaces: (Layer & { match: string[] })[];
}

const defaults: NamespaceSettings = {
  replicas: 1,
  progressDeadlineSeconds: 600,
  labels: {},
  podAnnotations: {},
  probes: { readiness: { tcpSocket: { port: "http" }, periodSeconds: 5 } },
  resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "512Mi" } },
  sizes: {
    small: { replicas: 1, resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "512Mi" } } },
    medium: { replicas: 2, resources: { requests: { cpu: "250m", memory: "512Mi" }, limits: { memory: "1Gi" } } },
    large: {
      replicas: { min: 3, max: 10, targetCpuPercent: 70 },
      resources: { requests: { cpu: "500m", memory: "1Gi" }, limits: { memory: "2Gi" } },
    },
  },
  spreadOver: ["kubernetes.io/hostname", "topology.kubernetes.io/zone"],
  podSecurityContext: { seccompProfile: { type: "RuntimeDefault" } },
  // An ordinary nginx image starts as root, writes to its file system and needs these four.
  securityContext: {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"], add: ["CHOWN", "NET_BIND_SERVICE", "SETGID", "SETUID"] },
  },
  imagePullSecrets: [],
  env: {},
  openTelemetry: { attributes: {} },
  hosts: { domains: [], scheme: "https", annotations: {}, ingress: {}, gateway: null },
};

/** Of the two forms of `replicas`, the one that was meant has more to say than that it has the wrong type. */
function replicasProblem(issue: z.core.$ZodRawIssue): string {
  const ofRange = issue.code === "invalid_union" && isJsonObject(issue.input) ? issue.errors[1]?.[0] : undefined;
  return ofRange ? [...ofRange.path, ofRange.message].join(": ") : "give a number from 1, or a range such as {min: 2, max: 6}";
}

/** The keys of a section are replaced one by one, and each value as a whole. */
function withLayer(below: NamespaceSettings, layer: Layer): NamespaceSettings {
  const sizes = sizeNames.map((name) => [name, { ...below.sizes[name], ...layer.sizes?.[name] }]);
  return {
    ...below,
    ...layer,
    probes: { ...below.probes, ...layer.probes },
    openTelemetry: { ...below.openTelemetry, ...layer.openTelemetry },
    hosts: { ...below.hosts, ...layer.hosts },
    sizes: Object.fromEntries(sizes),
  };
}

/** Every entry of `namespaces` that matches applies, in order. */
export function settingsIn({ namespaces, version: _version, ...everywhere }: OperatorSettings, namespace: string): NamespaceSettings {
  const matching = namespaces.filter(({ match }) => picomatch.isMatch(namespace, match));
  return matching.reduce((below, { match: _match, ...layer }) => withLayer(below, layer), everywhere);
}

/** An autoscaler measures use as a share of the request, so it would never scale a pod that has none. */
function checkAutoscaledSizes({ sizes }: NamespaceSettings, at: Path, context: z.RefinementCtx): void {
  for (const [name, { replicas, resources: given }] of Object.entries(sizes))
    if (typeof replicas === "object" && !(given.requests?.cpu ?? given.limits?.cpu))
      context.addIssue({ code: "custom", path: [...at, "sizes", name], message: "a range of replicas needs resources.requests.cpu" });
}

/** A section whose lines are all commented out reads as null. */
function withoutEmptySections(given: unknown): unknown {
  return isJsonObject(given)
    ? Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== null || key === "replicas"))
    : given;
}

const namespaceEntry = layerSchema.extend({ match: z.array(text.trim().min(1)).min(1) });

const settingsSchema = layerSchema
  .extend({
    version: z.literal(1, "this Slipway reads version 1; upgrade Slipway").default(1),
    namespaces: z.array(z.preprocess(withoutEmptySections, namespaceEntry)).default([]),
  })
  .transform(({ version, namespaces, ...layer }, context): OperatorSettings => {
    const everywhere = withLayer(defaults, layer);
    checkAutoscaledSizes(everywhere, [], context);
    for (const [index, entry] of namespaces.entries())
      if (entry.sizes) checkAutoscaledSizes(withLayer(everywhere, entry), ["namespaces", index], context);
    return { version, ...everywhere, namespaces };
  });

const remedy = "See docs/operator.md.";

export function parseOperatorSettings(source: string, fileName = "the operator's settings"): OperatorSettings {
  return parseSettingsFile({ name: fileName, text: source, remedy }, z.preprocess(withoutEmptySections, settingsSchema));
}

/** Returns the defaults if no file is given. */
export function readOperatorSettings(file?: string): OperatorSettings {
  try {
    return parseOperatorSettings(file ? new TextDecoder().decode(readFileSync(file)) : "", file);
  } catch (error) {
    throw error instanceof PortalError ? error : misconfigured(`${file}: ${explain(error)}.`, remedy);
  }
}
