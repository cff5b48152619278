import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { parseDocument } from "yaml";
import type { Variables } from "@/lib/config/check";
import { explain, PortalError } from "@/lib/model/errors";
import { isJsonObject } from "@/lib/model/resource";

const serviceAccountToken = "/var/run/secrets/kubernetes.io/serviceaccount/token";

export function brokenKubeconfig(message: string): PortalError {
  return new PortalError("misconfigured", { message, remedy: "Check it with `kubectl config view`, or point KUBECONFIG at another file." });
}

function parseFile(file: string): KubeConfig {
  const document = parseDocument(readFileSync(file, "utf8"), { merge: true });
  // The parser's own message quotes the line, which may hold a credential.
  if (document.errors[0]) throw new Error(`line ${document.errors[0].linePos?.[0].line} is not valid YAML`);
  const content: unknown = document.toJS() ?? {};
  if (!isJsonObject(content)) throw new Error("it is not a YAML mapping");
  // client-node does not support kubectl's `tokenFile` key, but it has an auth provider that rereads a rotated token file.
  for (const entry of Array.isArray(content.users) ? content.users : []) {
    const user = isJsonObject(entry) ? entry.user : undefined;
    if (isJsonObject(user) && typeof user.tokenFile === "string") {
      user["auth-provider"] = { name: "tokenFile", config: { tokenFile: resolve(dirname(file), user.tokenFile) } };
    }
  }
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(content));
  config.makePathsAbsolute(dirname(resolve(file)));
  return config;
}

/** Merges files as kubectl does: the first file to define a name or a current context wins, because look-ups take the first match. */
function mergeFiles(files: string[]): KubeConfig {
  const parts = files.map((file) => {
    try {
      return parseFile(file);
    } catch (error) {
      throw brokenKubeconfig(`The kubeconfig ${file} cannot be used: ${explain(error)}.`);
    }
  });
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    contexts: parts.flatMap((part) => part.contexts),
    users: parts.flatMap((part) => part.users),
    currentContext: parts.find((part) => part.currentContext)?.currentContext ?? "",
  });
  return merged;
}

/**
 * Uses `KUBECONFIG`, then `~/.kube/config`, then the pod's service account. Unlike client-node's default, it never falls back to localhost.
 */
export function readKubeconfig(variables: Variables): KubeConfig | undefined {
  const named = (variables.KUBECONFIG ?? "")
    .split(delimiter)
    .map((file) => file.trim())
    .filter(Boolean);
  if (named.length > 0) {
    const present = named.filter((file) => existsSync(file));
    if (present.length === 0) throw brokenKubeconfig(`KUBECONFIG names ${named.join(" and ")}, which does not exist.`);
    return mergeFiles(present);
  }
  const home = variables.HOME ?? variables.USERPROFILE;
  const defaultFile = home && join(home, ".kube", "config");
  if (defaultFile && existsSync(defaultFile)) return mergeFiles([defaultFile]);
  if (!variables.KUBERNETES_SERVICE_HOST || !existsSync(serviceAccountToken)) return undefined;
  const inCluster = new KubeConfig();
  inCluster.loadFromCluster();
  return inCluster;
}
