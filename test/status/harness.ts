import { execa } from "execa";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { createAccess } from "@/lib/auth/access";
import { streamEventSchema } from "@/lib/status/api-schemas";
import { createStatusStore } from "@/lib/status/status-store";
import type { StatusStore } from "@/lib/status/contract";
import { createCatalog } from "@/lib/catalog/catalog";
import { loadClusters } from "@/lib/cluster/clusters";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { createDeclarations } from "@/lib/render/declarations";
import type { ResourceFilter, ResourceItem } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import { scratch, writeFiles } from "@/test/support/scratch";

export const admin: User = { name: "local", groups: [], local: true };
const log = pino({ level: "silent" });

export function addressIn(environment: string, namespace: string, name: string, kind = "Microservice") {
  return { environment, group: "platform.example.io", kind, namespace, name };
}

/** The real platform, access reviews and catalog. The Git index is real too, and stays empty until the first `commit`. */
export async function startCatalog(kubeconfig: string | undefined, config: object) {
  const checkout = scratch({ "slipway.yaml": stringify(config) });
  const git = execa({ cwd: checkout });
  const clusters = loadClusters({ KUBECONFIG: kubeconfig }, log);
  const declarations = createDeclarations({ gitDir: `${checkout}/.git`, cacheDir: scratch(), kustomizeRemotes: [], log });
  const catalog = createCatalog({
    clusters,
    access: createAccess(clusters, log, 500),
    declarations,
    fallback: parsePlatformConfig(stringify(config)),
  });
  const store = createStatusStore({
    catalog,
    clusters,
    declarations,
    repositoryName: "acme/gitops",
    settings: { argoCdUrl: "https://argo.example.com" },
    log,
  });
  await git`git init -q`;
  catalog.start();
  store.start();
  onTestFinished(async () => void (await Promise.all([store.stop(), catalog.stop()])));
  await expect.poll(async () => catalog.loading() || (await store.overview(admin, {}, 1)).loading).toBe(false);

  async function commit(files: Record<string, object | string> = {}) {
    writeFiles(
      checkout,
      Object.fromEntries(Object.entries(files).map(([path, file]) => [path, typeof file === "string" ? file : stringify(file)])),
    );
    await git`git add -A`;
    await git`git -c user.name=owner -c user.email=owner@example.com -c commit.gpgsign=false commit -qm ${`Change ${Object.keys(files).join()}`}`;
  }
  const index = async () => declarations.follow((await git`git rev-parse HEAD`).stdout);
  const items = async (filter: ResourceFilter = {}, user = admin) => (await store.list(user, filter, { limit: 10_000 })).items;
  return {
    store,
    clusters,
    declarations,
    items,
    syncing: (environment: string, root: string, user = admin) => store.syncerOf(user, addressIn(environment, "todo", "any"), root),
    healths: async (filter: ResourceFilter = {}, user = admin) => healthsOf(await items(filter, user)),
    commit: (files?: Record<string, object | string>) => commit(files).then(index),
    commitUnseen: commit,
  };
}

export function healthsOf(items: Iterable<ResourceItem>) {
  return Object.fromEntries(
    [...items].map(({ environment, name, health, stale }) => [`${environment}/${name}`, stale ? `${health}, stale` : health]),
  );
}

/** A viewer of the stream, who takes an event only when asked to, and folds it as a client would. */
export function viewerOf(store: StatusStore, user: User, filter: ResourceFilter = {}) {
  const feed = store.feed(user, filter);
  const held = new Map<string, ResourceItem>();
  const keyOf = ({ environment, kind, namespace, name }) => [environment, kind, namespace, name].join("/");
  onTestFinished(feed.subscribe(() => {}));

  async function take() {
    const event = streamEventSchema.parse(JSON.parse([...((await feed.next()) ?? [feed.idle()])].join("")));
    if (event.reset) held.clear();
    for (const item of event.upserts) held.set(keyOf(item), item);
    for (const address of event.removals) held.delete(keyOf(address));
    return event;
  }
  return { take, healths: () => take().then(() => healthsOf(held.values())) };
}
