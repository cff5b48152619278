import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve, sep } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { parseDocument } from "yaml";
import type { Variables } from "@/lib/config/check";
import { explain, PortalError } from "@/lib/model/errors";
import { isJsonObject, valueAt } from "@/lib/model/resource";
import type { ClusterEntry } from "./credentials";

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
  const folder = dirname(resolve(file));
  for (const entry of Array.isArray(content.users) ? content.users : []) {
    const user = isJsonObject(entry) ? entry.user : undefined;
    if (!isJsonObject(user)) continue;
    // client-node drops kubectl's `tokenFile` key, so it is passed on in the form that client-node uses for a pod's own token.
    if (typeof user.tokenFile === "string") {
      user["auth-provider"] = { name: "tokenFile", config: { tokenFile: resolve(folder, user.tokenFile) } };
    }
    const { exec } = user;
    if (!isJsonObject(exec)) continue;
    if (typeof exec.command !== "string" || !exec.command) throw new Error("a user's exec has no command");
    // A bare name is looked up on PATH, and any other path starts at the kubeconfig.
    if (exec.command.includes(sep)) exec.command = resolve(folder, exec.command);
  }
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(content));
  config.makePathsAbsolute(folder);
  config.clusters = config.clusters.map((cluster, index): ClusterEntry => {
    const extensions = valueAt(content, ["clusters", index, "cluster", "extensions"]);
    const forPlugins = [extensions].flat().find((each) => valueAt(each, ["name"]) === "client.authentication.k8s.io/exec");
    return { ...cluster, pluginConfig: valueAt(forPlugins, ["extension"]) };
  });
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
