import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AuthenticationV1TokenRequest } from "@kubernetes/client-node";
import { stringify } from "yaml";
import { createEmitter, type Emitter } from "@/lib/model/runtime";
import { connectAsAdmin, type AdminApi } from "./admin-api";
import { freePort, launch, type Server } from "./processes";

/** A string is a user name, which is impersonated and so has no groups. A ServiceAccount is created if needed, and gets its own token. */
export type Subject = string | { namespace: string; serviceAccount: string };

export interface ControlPlane extends Omit<AdminApi, "close"> {
  url: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  crashes: Emitter<Error>;
  kubeconfigFor(subject: Subject): Promise<string>;
  /** Call it after installing CRDs, or the garbage collector is slow to learn of them. */
  startControllers(): void;
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
}

const controllers = ["deployment", "replicaset", "endpointslice", "garbage-collector", "serviceaccount", "namespace", "resourcequota"];
const secondsInAYear = 365 * 24 * 3600;

function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

/** Starts a real etcd and kube-apiserver on loopback. The cluster's data stays in the directory for the next start. */
export async function startControlPlane(directory: string): Promise<ControlPlane> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const file = (name: string): string => join(directory, name);
  const [port, etcdPort, peerPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const url = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const peerUrl = `http://127.0.0.1:${peerPort}`;
  const token = randomBytes(24).toString("hex");
  const crashes = createEmitter<Error>();
  const servers = new Map<string, Server>();
  let admin: AdminApi | undefined;
  let ca = "";

  function run(program: string, args: string[]): Server {
    const server = launch({ name: program, program, args, logFile: file(`${program}.log`) });
    servers.set(program, server);
    void server.crashed.then(crashes.emit);
    return server;
  }

  async function startApiServer(): Promise<void> {
    const server = run(
      "kube-apiserver",
      flags({
        "etcd-servers": etcdUrl,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "cert-dir": directory,
        "endpoint-reconciler-type": "none",
        "authorization-mode": "RBAC",
        "token-auth-file": file("tokens.csv"),
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": file("service-accounts.key"),
        "service-account-signing-key-file": file("service-accounts.key"),
        "service-cluster-ip-range": "10.96.0.0/16",
        // Without a kubelet no token is mounted, so pods do not need to wait for their ServiceAccount.
        "disable-admission-plugins": "ServiceAccount",
        "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
        "allow-privileged": true,
        profiling: false,
      }),
    );
    await server.waitUntil(async () => {
      // The server writes its own certificate, and the key after it, as it starts.
      if (!existsSync(file("apiserver.key"))) return false;
      ca ||= await readFile(file("apiserver.crt"), "utf8");
      admin ??= connectAsAdmin(url, ca, token);
      return admin.request("GET", "/readyz");
    });
  }

  async function writeKubeconfig(name: string, user: object, namespace?: string): Promise<string> {
    const path = file(`${encodeURIComponent(name)}.kubeconfig`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "sandbox",
      clusters: [{ name: "sandbox", cluster: { server: url, "certificate-authority-data": btoa(ca) } }],
      users: [{ name, user }],
      contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: name, namespace } }],
    };
    await writeFile(path, stringify(config, { lineWidth: 0 }), { mode: 0o600 });
    return path;
  }

  async function stop(): Promise<void> {
    admin?.close();
    // A graceful shutdown of the API server waits a minute for its watchers. Only etcd has data to save, so the others are killed.
    for (const [name, server] of [...servers].reverse()) await server.stop(name === "etcd" ? "SIGTERM" : "SIGKILL");
  }

  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  await writeFile(file("service-accounts.key"), privateKey.export({ type: "sec1", format: "pem" }), { mode: 0o600 });
  await writeFile(file("tokens.csv"), `${token},admin,admin,system:masters\n`, { mode: 0o600 });
  const etcd = run(
    "etcd",
    flags({
      "data-dir": file("etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
      "enable-grpc-gateway": false,
      "unsafe-no-fsync": true,
    }),
  );
  try {
    await Promise.race([startApiServer(), etcd.crashed.then((error) => Promise.reject(error))]);
  } catch (error) {
    await stop();
    throw error;
  }
  const { request, apply, pathOf } = admin!;
  const kubeconfig = await writeKubeconfig("admin", { token });

  return {
    url,
    kubeconfig,
    crashes,
    request,
    apply,
    pathOf,
    startApiServer,
    stop,
    stopApiServer: () => servers.get("kube-apiserver")!.stop("SIGKILL"),

    startControllers() {
      run(
        "kube-controller-manager",
        flags({
          kubeconfig,
          controllers: controllers.map((name) => `${name}-controller`).join(","),
          "leader-elect": false,
          "secure-port": 0,
          "feature-gates": "WatchListClient=false",
          "kube-api-qps": 200,
          "kube-api-burst": 400,
        }),
      );
    },

    async kubeconfigFor(subject) {
      if (typeof subject === "string") return writeKubeconfig(`user-${subject}`, { token, as: subject });
      const { namespace, serviceAccount: name } = subject;
      const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } };
      await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }, account);
      const wanted = { spec: { expirationSeconds: secondsInAYear } };
      const { status } = await request<AuthenticationV1TokenRequest>("POST", `${await pathOf(account)}/token`, wanted);
      return writeKubeconfig(`${namespace}.${name}`, { token: status!.token }, namespace);
    },
  };
}
