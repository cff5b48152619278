import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { commaList, readVariables, type Variables } from "./check";

export const webUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).transform((url) => url.replace(/\/+$/, ""));

export const branchName = z
  .string()
  .regex(/^(?!-)(?!.*\.\.)[^\s~^:?*[\\]+$/, "must be a branch name")
  .transform((branch) => branch.replace(/^refs\/heads\//, ""));

const variablesSchema = z.object({
  SLIPWAY_HOST: z.string().default("127.0.0.1"),
  SLIPWAY_PORT: z.coerce.number("must be a port number").int().min(1).max(65535).default(3000),
  SLIPWAY_PUBLIC_URL: webUrl.optional(),
  SLIPWAY_CONFIG: z.string().optional(),
  SLIPWAY_BRANCH: branchName.optional(),
  SLIPWAY_CACHE_DIR: z.string().optional(),
  SLIPWAY_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  SLIPWAY_KUSTOMIZE_REMOTES: z.string().transform(commaList).default([]),
  SLIPWAY_ARGOCD_URL: webUrl.optional(),
  SLIPWAY_COMMITTER_NAME: z.string().optional(),
  SLIPWAY_COMMITTER_EMAIL: z
    .string()
    .regex(/^[^\s<>@]+@[^\s<>@]+$/, "must be an email address alone")
    .optional(),
  SLIPWAY_SUBMISSIONS_PER_MINUTE: z.coerce.number("must be a number").int().min(1).default(120),
  SLIPWAY_OPERATOR_NAMESPACE: z
    .string()
    .regex(/^[a-z0-9-]+$/, "must be the name of a namespace")
    .optional(),
  XDG_CACHE_HOME: z.string().optional(),
});

export interface Settings {
  host: string;
  port: number;
  publicUrl: string;
  /** A local file to use instead of the repository's `slipway.yaml`. */
  configFile?: string;
  /** The branch that syncers follow. */
  branch?: string;
  cacheDir: string;
  logLevel: string;
  /** Prefixes of the remote bases that kustomize may fetch. */
  kustomizeRemotes: string[];
  argoCdUrl?: string;
  committer: { name?: string; email?: string };
  /** The limit applies to each user on each replica. */
  submissionsPerMinute: number;
  /** Where the operator publishes its settings, and the portal reads them. */
  operatorNamespace?: string;
}

export function readSettings(variables: Variables): Settings {
  const given = readVariables(variablesSchema, variables);
  const urlHost = given.SLIPWAY_HOST.includes(":") ? `[${given.SLIPWAY_HOST}]` : given.SLIPWAY_HOST;
  return {
    host: given.SLIPWAY_HOST,
    port: given.SLIPWAY_PORT,
    publicUrl: given.SLIPWAY_PUBLIC_URL ?? `http://${urlHost}:${given.SLIPWAY_PORT}`,
    configFile: given.SLIPWAY_CONFIG,
    branch: given.SLIPWAY_BRANCH,
    cacheDir: given.SLIPWAY_CACHE_DIR ?? join(given.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "slipway"),
    logLevel: given.SLIPWAY_LOG_LEVEL,
    kustomizeRemotes: given.SLIPWAY_KUSTOMIZE_REMOTES,
    argoCdUrl: given.SLIPWAY_ARGOCD_URL,
    committer: { name: given.SLIPWAY_COMMITTER_NAME, email: given.SLIPWAY_COMMITTER_EMAIL },
    submissionsPerMinute: given.SLIPWAY_SUBMISSIONS_PER_MINUTE,
    operatorNamespace: given.SLIPWAY_OPERATOR_NAMESPACE,
  };
}
