import { respondsOk, launch, type Server } from "./processes";

export interface SlipwayLaunch {
  command: "serve" | "operator";
  args?: string[];
  port: number;
  variables: Record<string, string>;
  logFile: string;
  /** Node's arguments up to the command's name. By default, those that started this process. */
  cli?: string[];
}

/** Starts the portal or the operator on loopback and waits until it is ready. */
export async function startSlipway({
  command,
  args = [],
  port,
  variables,
  logFile,
  cli = [...process.execArgv, process.argv[1]!],
}: SlipwayLaunch): Promise<Server> {
  // Settings meant for a real repository or cluster must not reach the sandbox.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SLIPWAY_(?!LOG_LEVEL)|KUBECONFIG|KUBERNETES_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    [command === "serve" ? "SLIPWAY_PORT" : "SLIPWAY_OPERATOR_PORT"]: String(port),
    ...variables,
  };
  const server = launch({
    name: `slipway ${command}`,
    program: process.execPath,
    args: [...cli, command, ...args],
    logFile,
    options: { env, extendEnv: false },
  });
  await server.waitUntil(() => respondsOk(`http://127.0.0.1:${port}/readyz`));
  return server;
}
