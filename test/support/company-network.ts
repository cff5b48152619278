// A company's network on loopback: a private certificate authority, and a proxy that is the only way to some made-up host names.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, request as httpRequest, type IncomingMessage } from "node:http";
import { connect, type AddressInfo, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import { scratch } from "./scratch";

/** An authority, and its certificate for 127.0.0.1 and every name under corp.test. */
export function privateAuthority() {
  const cwd = scratch();
  const issue = (name: string, ...rest: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    execaSync("openssl", ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=${name}`, ...rest], { cwd });
    return { cert: readFileSync(join(cwd, `${name}.pem`), "utf8"), key: readFileSync(join(cwd, `${name}.key`), "utf8") };
  };
  const authority = issue("authority");
  const signed = ["-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"];
  return {
    file: join(cwd, "authority.pem"),
    pem: authority.cert,
    server: issue("server", ...signed, "-addext", "subjectAltName=DNS:*.corp.test,IP:127.0.0.1"),
    client: (name: string) => issue(name, ...signed),
  };
}

export async function listenForTest(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

function splice(client: Socket, port: number) {
  const upstream = connect(port, "127.0.0.1");
  for (const socket of [client, upstream]) socket.on("error", () => [client, upstream].forEach((each) => each.destroy()));
  client.pipe(upstream).pipe(client);
}

/** Ends TLS in front of a plain server, as an ingress does. Resolves to its port. */
export function tlsInFrontOf(url: () => string, certificate: { cert: string; key: string }) {
  return listenForTest(createTlsServer(certificate, (socket) => splice(socket, Number(new URL(url()).port))));
}

/** `ports` maps `host:port` to a port on 127.0.0.1. The proxy refuses every other host, and never looks a name up. */
export async function startProxy(ports: Record<string, number>) {
  const asked: string[] = [];
  const refusal = ({ headers }: IncomingMessage, target: string) => {
    if (headers["proxy-authorization"] !== `Basic ${btoa("portal:p@ssword")}`) return 407;
    asked.push(target);
    return ports[target] ? undefined : 403;
  };
  const server = createHttpServer((request, response) => {
    const { hostname, pathname, search } = new URL(request.url!);
    const status = refusal(request, `${hostname}:80`);
    if (status) return void response.writeHead(status).end();
    const target = { host: "127.0.0.1", port: ports[`${hostname}:80`], path: pathname + search, method: request.method };
    request.pipe(httpRequest(target, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))));
  });
  server.on("connect", (request: IncomingMessage, socket: Socket) => {
    const status = refusal(request, request.url!);
    if (status) return void socket.end(`HTTP/1.1 ${status} Refused\r\nproxy-authenticate: Basic realm="corp"\r\nconnection: close\r\n\r\n`);
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    splice(socket, ports[request.url!]!);
  });
  const host = `127.0.0.1:${await listenForTest(server)}`;
  return { host, url: `http://portal:p%40ssword@${host}`, asked };
}
