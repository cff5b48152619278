// The credentials that change while the portal runs: a token file's and a plugin's. They are kept and renewed as client-go does it.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { Cluster, User } from "@kubernetes/client-node";
import { runPlugin, type Credential, type PluginConfig } from "./credential-plugin";

export interface CredentialSource {
  /** Callers at the same moment share one run of the plugin. */
  current(): Promise<Credential>;
  /** Forgets a credential that the API server refused, unless a newer one has already replaced it. */
  discard(refused: Credential): void;
}

/** client-node drops a cluster's `extensions`, so the one that is meant for plugins is kept beside its other members. */
export type ClusterEntry = Cluster & { pluginConfig?: unknown };

const tokenFileMs = 60_000;

function cachedSource(obtain: () => Promise<Credential>): CredentialSource {
  let kept: Credential | undefined;
  let obtaining: Promise<Credential> | undefined;
  return {
    async current() {
      if (kept && Date.now() < kept.expiresAt) return kept;
      return (obtaining ??= obtain()
        .then((credential) => (kept = credential))
        .finally(() => (obtaining = undefined)));
    },
    discard(refused) {
      if (kept === refused) kept = undefined;
    },
  };
}

/** While the file is missing or empty, as it may be in the middle of a rotation, the last token stays in use. */
function tokenFileSource(file: string, last: string | undefined): CredentialSource {
  return cachedSource(async () => {
    const text = await readFile(file, "utf8").catch((error: unknown) => (last ? "" : Promise.reject(error)));
    last = text.trim() || last;
    if (!last) throw new Error(`its token file ${file} is empty`);
    return { token: last, expiresAt: Date.now() + tokenFileMs };
  });
}

function clusterInfo({ server, tlsServerName, skipTLSVerify, caData, caFile, proxyUrl, pluginConfig }: ClusterEntry): object {
  return {
    server,
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify || undefined,
    "certificate-authority-data": caData ?? (caFile && readFileSync(caFile).toString("base64")),
    "proxy-url": proxyUrl,
    config: pluginConfig ?? null,
  };
}

/** Splits a kubeconfig's user into the source of its changing credentials, if it has any, and the rest, which client-node applies. */
export function splitCredentials(user: User, cluster: ClusterEntry): { fixed: User; source?: CredentialSource } {
  const tokenFile: unknown = user.authProvider?.config?.tokenFile;
  if (typeof tokenFile === "string") {
    return {
      fixed: { ...user, exec: undefined, authProvider: undefined, token: undefined },
      source: tokenFileSource(tokenFile, user.token),
    };
  }
  const plugin = user.exec as PluginConfig | undefined;
  const fixed = { ...user, exec: undefined };
  // A token, password or certificate in the kubeconfig wins over its plugin.
  if (!plugin || user.token || user.username || user.certData || user.certFile) return { fixed };
  return { fixed, source: cachedSource(() => runPlugin(plugin, () => clusterInfo(cluster))) };
}
