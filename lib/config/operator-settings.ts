import { readFileSync } from "node:fs";
import { z } from "zod";
import { explain, PortalError } from "@/lib/model/errors";
import { isJsonObject } from "@/lib/model/resource";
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

const settingsSchema = z.strictObject({
  version: z.literal(1, "this Slipway reads version 1; upgrade Slipway").default(1),
  /** Null leaves the count to an autoscaler. */
  replicas: z.int().min(1).nullable().default(1),
  progressDeadlineSeconds: z.int().min(1).default(600),
  labels: z.record(z.string(), labelValue).default({}),
  podAnnotations: z.record(z.string(), text).default({}),
  probes: z
    .strictObject({
      readiness: kubernetesFields.nullable().default({ tcpSocket: { port: "http" }, periodSeconds: 5 }),
      liveness: kubernetesFields.nullish(),
      startup: kubernetesFields.nullish(),
    })
    .prefault({}),
  resources: z
    .strictObject({ requests: quantities, limits: quantities })
    .default({ requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "512Mi" } }),
  podSecurityContext: kubernetesFields.default({ seccompProfile: { type: "RuntimeDefault" } }),
  // An ordinary nginx image starts as root, writes to its file system and needs these four.
  securityContext: kubernetesFields.default({
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"], add: ["CHOWN", "NET_BIND_SERVICE", "SETGID", "SETUID"] },
  }),
  imagePullSecrets: z.array(text).default([]),
  env: z.record(z.string(), text).default({}),
  openTelemetry: z
    .strictObject({
      endpoint: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional(),
      protocol: z.enum(["grpc", "http/protobuf", "http/json"]).optional(),
      attributes: z.record(z.string(), text).default({}),
    })
    .prefault({}),
});

export type OperatorSettings = z.infer<typeof settingsSchema>;

const remedy = "See docs/operator.md.";

/** A section whose lines are all commented out reads as null. */
function withoutEmptySections(given: unknown): unknown {
  return isJsonObject(given)
    ? Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== null || key === "replicas"))
    : given;
}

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
