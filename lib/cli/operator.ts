import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Command } from "commander";
import { pino } from "pino";
import { collectDefaultMetrics } from "prom-client";
import { z } from "zod";
import { loadClusters } from "@/lib/cluster/clusters";
import { readVariables } from "@/lib/config/check";
import { readSettings } from "@/lib/config/settings";
import { explain, PortalError } from "@/lib/model/errors";
import { createOperator, type Operator } from "@/lib/operator/operator";
import { followSettings } from "@/lib/operator/settings";
import { readOperatorSettings } from "@/lib/config/operator-settings";

const variablesSchema = z.object({
  SLIPWAY_OPERATOR_SETTINGS: z.string().optional(),
  SLIPWAY_OPERATOR_PORT: z.coerce.number("must be a port number").int().min(1).max(65535).optional(),
  SLIPWAY_OPERATOR_LEASE: z
    .string()
    .regex(/^[a-z0-9-]+\/[a-z0-9.-]+$/, "must be NAMESPACE/NAME")
    .transform((lease) => ({ namespace: lease.split("/")[0]!, name: lease.split("/")[1]! }))
    .optional(),
});

async function serveProbes(operator: Operator, host: string, port: number): Promise<Server> {
  collectDefaultMetrics({ register: operator.metrics });
  const server = createServer(async ({ url }, response) => {
    const problems = url === "/readyz" ? operator.readinessProblems() : [];
    if (url === "/metrics") response.writeHead(200, { "content-type": operator.metrics.contentType }).end(await operator.metrics.metrics());
    else if (url === "/healthz" || url === "/readyz")
      response.writeHead(problems.length > 0 ? 503 : 200).end(`${problems.join("\n") || "ok"}\n`);
    else response.writeHead(404).end();
  });
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new PortalError("misconfigured", {
      message: `The operator cannot listen: ${explain(cause)}.`,
      remedy: "Choose another SLIPWAY_OPERATOR_PORT.",
      cause,
    });
  });
  return server;
}

export function define(command: Command): void {
  command
    .addHelpText("after", "\nSettings come from SLIPWAY_OPERATOR_* variables and KUBECONFIG: see docs/operator.md.")
    .action(async () => {
      const { host, logLevel, operatorNamespace } = readSettings(process.env);
      const given = readVariables(variablesSchema, process.env);
      const settings = readOperatorSettings(given.SLIPWAY_OPERATOR_SETTINGS);
      const log = pino({ level: logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime });
      const cluster = loadClusters(process.env, log).get();
      if (!cluster)
        throw new PortalError("misconfigured", { message: "The operator has no cluster.", remedy: "Set KUBECONFIG, or run it in a pod." });

      const lease = given.SLIPWAY_OPERATOR_LEASE;
      const operator = createOperator({ cluster, settings, log, lease, namespace: operatorNamespace ?? lease?.namespace });
      const file = given.SLIPWAY_OPERATOR_SETTINGS;
      const follower = file ? followSettings(file, settings, operator, log) : undefined;
      // The listeners are never removed, so that a second signal does not interrupt the shutdown.
      const stopRequested = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
      const probes = given.SLIPWAY_OPERATOR_PORT ? await serveProbes(operator, host, given.SLIPWAY_OPERATOR_PORT) : undefined;
      operator.start();
      follower?.start();
      log.info({ cluster: cluster.name }, "the operator has started");

      await stopRequested;
      await follower?.stop();
      await operator.stop();
      probes?.close().closeAllConnections();
      log.info({}, "the operator has stopped");
    });
}
