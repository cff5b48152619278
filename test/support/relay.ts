import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/**
 * A TCP relay to a server on 127.0.0.1, for breaking the network between two real parts. It closes when the running test ends.
 * A concurrent test must pass the `onTestFinished` of its own context.
 */
export async function relayTo(url: string, onFinished = onTestFinished) {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  let mode: "open" | "frozen" | "cut" = "open";

  const server = createServer((client) => {
    if (mode === "cut") return void client.destroy();
    const pair = mode === "open" ? [client, connect(Number(target.port), "127.0.0.1")] : [client];
    for (const socket of pair) {
      sockets.add(socket.on("error", () => {}));
      socket.on("close", () => sockets.delete(socket) && !socket.isPaused() && pair.forEach((each) => each.destroy()));
    }
    if (pair[1]) client.pipe(pair[1]).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    mode = "cut";
    for (const socket of sockets) socket.destroy();
  }
  onFinished(() => {
    cut();
    server.close();
  });

  return {
    url: `${target.protocol}//127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    /** Nothing passes and nothing closes, as when a firewall forgets a connection. */
    freeze() {
      mode = "frozen";
      for (const socket of sockets) socket.unpipe().pause();
    },
    /** Lets new connections through again. The frozen ones stay frozen. */
    restore: () => void (mode = "open"),
  };
}
