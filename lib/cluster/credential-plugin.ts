// Runs a kubeconfig's `exec` plugin, such as `aws eks get-token`, by client-go's protocol.
import { execFile, type ExecFileException } from "node:child_process";
import { z } from "zod";

export interface PluginConfig {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

const timeoutMs = 60_000;
const maxQuoteLength = 300;

const answerSchema = z.object({
  apiVersion: z.string(),
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim().replace(/\.$/, "");

function describeExit({ code, killed }: ExecFileException, stderr: string, installHint?: string): string {
  if (code === "ENOENT") return `is not installed${installHint ? `. ${oneLine(installHint)}` : ""}`;
  // The cause is usually the last thing that a program prints.
  const said = oneLine(stderr).slice(-maxQuoteLength);
  return `${killed ? `did not finish in ${timeoutMs / 1000} s` : `failed (${code})`}${said && `: ${said}`}`;
}

/** No error quotes the output, because it may hold a credential. */
function credentialIn(output: string, apiVersion: string): Credential | string {
  let answer: z.infer<typeof answerSchema>;
  try {
    answer = answerSchema.parse(JSON.parse(output.trim()));
  } catch {
    return "did not print an ExecCredential";
  }
  if (answer.apiVersion !== apiVersion) return `answers in ${answer.apiVersion}, but the kubeconfig asks for ${apiVersion}`;
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp: expiry } = answer.status;
  if (!cert !== !key || !(token || cert)) return "gave neither a token nor a certificate with its key";
  return { token: token?.trim(), cert: cert ?? undefined, key: key ?? undefined, expiresAt: expiry ? Date.parse(expiry) : Infinity };
}

/** `cluster` is what the plugin is told about the cluster, if the kubeconfig says to tell it. */
export function runPlugin(plugin: PluginConfig, cluster: () => object): Promise<Credential> {
  const { apiVersion = "client.authentication.k8s.io/v1beta1", command } = plugin;
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new Error(`its credential plugin ${command} ${cause}`));
    if (plugin.interactiveMode === "Always") return fail("needs a terminal (interactiveMode: Always), which Slipway does not give it");
    const spec = { interactive: false, cluster: plugin.provideClusterInfo ? cluster() : undefined };
    const env = {
      ...process.env,
      ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
    };
    const child = execFile(command, plugin.args ?? [], { env, timeout: timeoutMs, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
      const result = error ? describeExit(error, stderr, plugin.installHint) : credentialIn(stdout, apiVersion);
      if (typeof result === "string") fail(result);
      else resolve(result);
    });
    child.stdin?.on("error", () => {}).end();
  });
}
