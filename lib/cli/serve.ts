import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { Option, type Command } from "commander";
import type createNext from "next";
import { pino } from "pino";
import { checkListening } from "@/lib/auth/origins";
import { packageFile } from "@/lib/config/package-root";
import { readSettings, type Settings } from "@/lib/config/settings";
import { explain, PortalError } from "@/lib/model/errors";
import { createPortal } from "@/lib/server/create-portal";
import { installPortal } from "@/lib/server/current";
import { requestGuard } from "@/lib/server/http/request-guard";
import { sendConsoleTo } from "./console-log";
import { greeting, localCheckout } from "./local-checkout";

/** Requests in flight get this long to finish, which is less than Kubernetes' default grace period of 30 s. */
const drainMs = 20_000;

const serverOptions = {
  // The session of a user in very many groups outgrows the default of 16 KiB.
  maxHeaderSize: 64 * 1024,
  // This must exceed a proxy's idle timeout. A proxy returns 502 if it sends a request on a connection that we are just closing.
  keepAliveTimeout: 620_000,
};

type Pages = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Loads Next.js as a plain request handler, so that Slipway controls listening and shutdown. */
async function loadPages({ host, port }: Settings, dev: boolean): Promise<Pages> {
  const dir = dev ? packageFile() : packageFile("dist/portal");
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  if (!dev) {
    const manifest = `${dir}/.next/required-server-files.json`;
    if (!existsSync(manifest))
      throw new PortalError("misconfigured", { message: "The portal's pages are not built.", remedy: "Run `npm run build`." });
    // Pass the config as Next.js's standalone server.js does, because the traced copy of Next.js cannot load next.config.ts.
    const { config } = JSON.parse(readFileSync(manifest, "utf8")) as { config: unknown };
    Object.assign(process.env, { NODE_ENV: "production", __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(config) });
  }
  const next = createRequire(`${dir}/`)("next") as typeof createNext;
  const app = next({ dev, dir, hostname: host, port });
  await app.prepare();
  return app.getRequestHandler();
}

async function listen(server: Server, { host, port }: Settings): Promise<void> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    throw new PortalError("misconfigured", {
      message: `The portal cannot listen: ${explain(cause)}.`,
      remedy: "Choose another SLIPWAY_PORT or SLIPWAY_HOST.",
      cause,
    });
  }
}

/** Returns a function that closes the server and waits for the requests in flight. */
function drainable(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  return async () => {
    const closed = once(server.close(), "close");
    // A keep-alive connection that becomes idle after `close` would hold the server open.
    const timer = setInterval(() => {
      server.closeIdleConnections();
      // Clients open spare connections in advance, and Node does not count one that has never been used as idle.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    }, 100);
    await Promise.race([closed, delay(drainMs, undefined, { ref: false })]);
    clearInterval(timer);
  };
}

/** A second signal ends the process at once. */
async function stopRequested(): Promise<void> {
  let stop!: () => void;
  // The listeners stay while the signal is delivered. The clean-up of programs and folders ends the process if it finds no other.
  await new Promise<void>((resolve) => process.on("SIGTERM", (stop = resolve)).on("SIGINT", stop));
  process.off("SIGTERM", stop).off("SIGINT", stop);
}

export function define(command: Command): void {
  command
    .argument("[checkout]", "a local clone to show, with no token and no cluster; its forms give patches to copy")
    .option("--port <number>", "the port to listen on, in place of SLIPWAY_PORT")
    .addOption(new Option("--dev", "compile the pages on demand, in a checkout").hideHelp())
    .addHelpText("after", "\nSettings come from SLIPWAY_* variables and KUBECONFIG: see docs/settings.md.")
    .action(async (path: string | undefined, { port, dev = false }: { port?: string; dev?: boolean }) => {
      // On a machine with memory to spare, V8 lets the heap reach four times its live size between collections.
      setFlagsFromString("--heap-growing-percent=30");
      const variables = {
        ...(path !== undefined && { SLIPWAY_LOG_LEVEL: "warn" }),
        ...process.env,
        SLIPWAY_PORT: port ?? process.env.SLIPWAY_PORT,
      };
      const log = pino({ level: readSettings(variables).logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime });
      const checkout = path === undefined ? undefined : await localCheckout(path, readSettings(variables).configFile);
      const portal = createPortal(variables, log, checkout);
      checkListening(portal.settings, portal.hasSignIn);
      installPortal(portal);
      if (!dev) sendConsoleTo(log);
      const server = createServer(serverOptions, requestGuard(portal, await loadPages(portal.settings, dev)));
      const drain = drainable(server);
      await listen(server, portal.settings);
      portal.start();
      log.info({ url: portal.settings.publicUrl }, "the portal is listening");
      if (checkout) process.stdout.write(greeting(checkout, portal.settings.publicUrl));

      await stopRequested();
      portal.closeStreams();
      await drain();
      await portal.stop();
      log.info({}, "the portal has stopped");
      // Exit explicitly, because Next.js has timers that would keep the process alive.
      process.exit();
    });
}
