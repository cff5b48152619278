import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { toYaml } from "@/lib/manifests/write";
import type { BatchRequest, ChangeRequest, PortalRequest } from "@/lib/model/change-request";
import type { JsonObject } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { createPortal } from "@/lib/server/create-portal";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
import { waitFor } from "@/lib/sandbox/processes";
import { startForgeProxy } from "@/test/support/forge-proxy";
import type { TestGitea } from "@/test/support/gitea";

export type Replica = Awaited<ReturnType<typeof startReplica>>;

export const local: User = { name: "local", groups: [], local: true };
export const image = (tag: string) => `registry.example.com/todo/app:${tag}`;

export function service(name: string, spec: JsonObject = {}, namespace = "todo-dev") {
  return {
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name, namespace },
    spec: { image: image("v1"), port: 80, ...spec },
  };
}

export const target = (name: string, namespace = "todo-dev") => ({ kind: "Microservice", namespace, name });
export const create = (name: string, spec?: JsonObject): ChangeRequest => ({
  action: "create",
  environment: "dev",
  resource: service(name, spec),
});
export const remove = (name: string): ChangeRequest => ({ action: "delete", environment: "dev", target: target(name) });
export const update = (name: string, patch: JsonObject): ChangeRequest => ({
  action: "update",
  environment: "dev",
  target: target(name),
  patch,
});
export const setImage = (name: string, tag: string) => update(name, { spec: { image: image(tag) } });
export const batch = (...items: ChangeRequest[]): BatchRequest => ({ action: "batch", items });

/** Dev is one kustomization and prod a plain directory, each with those services. */
export function repositoryFiles(names: string[]) {
  return {
    "slipway.yaml": toYaml({
      environments: ["dev", "prod"].map((name) => ({ name, path: name, namespaces: [`todo-${name}`, `billing-${name}`] })),
    }),
    "dev/kustomization.yaml": toYaml({ resources: names.map((name) => `${name}.yaml`) }),
    ...Object.fromEntries(names.map((name) => [`dev/${name}.yaml`, toYaml(service(name))])),
    ...Object.fromEntries(names.map((name) => [`prod/${name}.yaml`, toYaml(service(name, { image: image("v0") }, "todo-prod"))])),
  };
}

/** A whole portal but for its web server, with a cache of its own and a proxy between it and Gitea. */
export async function startReplica(
  gitea: Pick<TestGitea, "url">,
  { repository, token }: Pick<GiteaRepository, "repository" | "token">,
  variables: Record<string, string> = {},
  { waitsForIndex = true } = {},
) {
  const directory = mkdtempSync(join(tmpdir(), "slipway-replica-"));
  writeFileSync(join(directory, "no-cluster"), "");
  const proxy = await startForgeProxy(gitea.url);
  const lines: Record<string, unknown>[] = [];
  const portal = createPortal(
    {
      KUBECONFIG: join(directory, "no-cluster"),
      SLIPWAY_CACHE_DIR: directory,
      SLIPWAY_REPOSITORY: `${proxy.url}/${repository}`,
      SLIPWAY_FORGE: "gitea",
      SLIPWAY_FORGE_TOKEN: token,
      ...variables,
    },
    pino({ level: variables.SLIPWAY_LOG_LEVEL ?? "info" }, { write: (line) => void lines.push(JSON.parse(line)) }),
  );
  portal.start();
  if (waitsForIndex) await waitFor("the portal's index", async () => !portal.loading() && portal.repository?.declarations.state().commit);
  const { changes } = portal;
  return {
    portal,
    changes,
    proxy,
    lines,
    get: (id: number) => changes.get(local, id),
    stageOf: async (id: number) => (await changes.get(local, id)).stage,
    /** Answers the change's id. */
    async propose(request: PortalRequest, user = local) {
      const submission = await changes.submit(user, request);
      if ("unchanged" in submission) throw new Error("There was nothing to change.");
      return submission.change.id;
    },
    async stop() {
      await portal.stop();
      proxy.close();
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export interface GiteaPull {
  number: number;
  state: string;
  title: string;
  body: string;
  mergeable: boolean;
  head: { label: string; sha: string };
}

/** What a person sees and does in Gitea, as its administrator. */
export function inGitea(gitea: TestGitea, { repository }: GiteaRepository) {
  const path = `/repos/${repository}`;
  async function pulls() {
    const all: GiteaPull[] = [];
    for (let page = 1; all.length === (page - 1) * 50; page++)
      all.push(...(await gitea.request<GiteaPull[]>("GET", `${path}/pulls?state=all&limit=50&page=${page}`)));
    return all;
  }
  return {
    path,
    pulls,
    pullsFor: async (name: string) => (await pulls()).filter(({ head }) => head.label.includes(`-${name}-`)),
    pull: (id: number) => gitea.request<GiteaPull>("GET", `${path}/pulls/${id}`),
    edit: (id: number, edit: object) => gitea.request("PATCH", `${path}/pulls/${id}`, edit),
    comments: (id: number) => gitea.request<{ id: number; body: string }[]>("GET", `${path}/issues/${id}/comments`),
    commit: (files: Record<string, string | null>, branch?: string) => gitea.commit(repository, files, { branch }),
    merge: (id: number, style?: "merge" | "squash" | "rebase", deleteBranch = false) =>
      gitea.merge(repository, id, style, { deleteBranch }),
    async read(file: string, ref = "main") {
      return atob((await gitea.request<{ content: string }>("GET", `${path}/contents/${file}?ref=${encodeURIComponent(ref)}`)).content);
    },
  };
}
