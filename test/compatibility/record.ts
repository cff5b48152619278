// Records what this checkout offers and stores, so that later releases are tested against it. When you make release N, put a
// slipway.yaml, operator-settings.yaml and manifests.yaml in test/compatibility/release-N (start from the last release's), and run:
//   npx tsx test/compatibility/record.ts release-N
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { waitFor } from "@/lib/sandbox/processes";
import { projectRoot, slipway } from "../support/cli";
import { ensureBuilt, usePrograms } from "../support/programs";
import { startSandbox, type TestSandbox } from "../support/sandbox";
import { publicInterface, validationTypes } from "./interface";
import { releaseNamed } from "./releases";
import { meaningOf } from "./stored-files";

const release = releaseNamed(process.argv[2]!);
if (existsSync(release.path("interface.json"))) throw new Error(`${release.name} is already recorded.`);

function save(file: string, content: string | Uint8Array) {
  mkdirSync(dirname(release.path(file)), { recursive: true });
  writeFileSync(release.path(file), content);
}

/** One line for each member, which keeps the files short and still lets you search them. */
function toJsonLines(value: object) {
  const lines = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${JSON.stringify(member)}`);
  return `{\n${lines.join(",\n")}\n}\n`;
}

/** Makes changes of every action through the real portal, and takes them to every stage that is stored. */
async function recordChanges(sandbox: TestSandbox) {
  const { gitea, portal, registry } = sandbox;
  const repository = `/repos/${sandbox.forge.repository}`;
  const requests = new Map<number, object>();
  const get = async (id: number) => (await fetch(`${portal}/api/changes/${id}`)).json();
  const commentsOn = (id: number) => gitea.request<{ body: string }[]>("GET", `${repository}/issues/${id}/comments`);

  async function propose(request: object): Promise<number> {
    const response = await fetch(`${portal}/api/changes`, { method: "POST", body: JSON.stringify(request) });
    if (response.status !== 201) throw new Error(await response.text());
    const { id } = await response.json();
    requests.set(id, request);
    return id;
  }
  const reaches = (id: number, stage: string) =>
    waitFor(`change ${id} to be ${stage}`, async () => (await get(id)).stage === stage && (await commentsOn(id)).length > 0);
  async function ship(request: object, stage: string, style?: "squash" | "rebase") {
    const id = await propose(request);
    const commit = await sandbox.merge(id, style);
    await reaches(id, stage);
    return commit;
  }

  const at = (environment: string, name: string, kind = "Microservice") => ({
    environment,
    target: { kind, namespace: `todo-${environment}`, name },
  });
  const update = (environment: string, name: string, spec: object) => ({ action: "update", ...at(environment, name), patch: { spec } });
  const promote = (name: string) => ({ action: "promote", ...at("dev", name), environment: "prod", from: "dev" });
  function create(name: string) {
    const [metadata, spec] = [
      { name, namespace: "todo-dev" },
      { image: `${registry}/web:0.1.0`, port: 80 },
    ];
    return {
      action: "create",
      environment: "dev",
      resource: { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata, spec },
    };
  }

  await ship({ ...create("orders"), reason: "Für den Start: `@team`, fixes #1 <b>" }, "ready");
  await ship(update("dev", "web", { image: `${registry}/web:0.3.0` }), "ready", "squash");
  const good = await ship(promote("web"), "ready", "rebase");
  await ship(update("dev", "todo-api", { image: `${registry}/todo-api:0.4.0-broken` }), "failed");
  await ship({ action: "rollback", ...at("dev", "todo-api"), to: good }, "ready");
  const declined = await propose({ action: "delete", ...at("dev", "orders") });
  await gitea.request("PATCH", `${repository}/pulls/${declined}`, { state: "closed" });
  await waitFor("the declined change", async () => (await get(declined)).stage === "declined");
  await ship({ action: "delete", ...at("dev", "orders"), reason: "No longer needed." }, "ready");

  sandbox.pauseSyncer();
  const overtaken = await propose(update("dev", "web", { port: 81 }));
  await sandbox.merge(overtaken);
  await waitFor("the merge to be seen", async () => (await get(overtaken)).stage === "merged");
  const overtaking = await propose(update("dev", "web", { port: 82 }));
  await sandbox.merge(overtaking);
  sandbox.resumeSyncer();
  await Promise.all([reaches(overtaken, "superseded"), reaches(overtaking, "ready")]);

  await propose(create("search"));
  await propose({ action: "update", ...at("dev", "todo-db", "Database"), patch: { spec: { storageGiB: 40, parameters: null } } });
  await propose(promote("todo-api"));
  await propose({ action: "rollback", ...at("dev", "web"), to: good });
  await propose({ action: "delete", ...at("prod", "web") });

  const changes = [];
  for (const [id, request] of requests) {
    const pull = await gitea.request("GET", `${repository}/pulls/${id}`);
    const { title, body, state, merge_base: base, merge_commit_sha: mergeCommit, head } = pull;
    const comments = (await commentsOn(id)).map((comment) => comment.body);
    const { action, environment, target, requester, reason, stage, cause, fields, patch, timeline } = await get(id);
    changes.push({
      request,
      pull: { number: id, branch: head.label, head: head.sha, base, mergeCommit, state, title, body, comments },
      shown: { id, title, action, environment, target, requester, reason, stage, cause, fields, patch },
      steps: Object.fromEntries(timeline.map((entry) => [entry.step, entry.state])),
    });
  }
  save("changes.json", `[\n${changes.map((change) => JSON.stringify(change)).join(",\n")}\n]\n`);

  const clone = join(sandbox.directory, "clone");
  await execa`git clone --quiet --mirror ${sandbox.forge.url}.git ${clone}`;
  const exported = await execa({ cwd: clone, encoding: "buffer", stripFinalNewline: false })`git fast-export --all`;
  save("repository.fast-export", exported.stdout);
}

/** Keeps only ConfigMap and Database of what `slipway schema` saves, which is several megabytes. */
async function recordSchemas({ directory, kubeconfig }: TestSandbox) {
  const folder = join(directory, "schemas");
  await slipway(["schema", "--dir", folder], { env: { KUBECONFIG: kubeconfig }, reject: true });
  const read = (file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const [definitions, crd] = [read("openapi/v1.json"), "databases.platform.example.io"];
  const needed = new Set(["io.k8s.api.core.v1.ConfigMap"]);
  for (const name of needed) for (const [, other] of JSON.stringify(definitions[name]).matchAll(/schemas\/([^"]+)/g)) needed.add(other!);
  const files = {
    "slipway-schemas.json": { ...read("slipway-schemas.json"), apiVersions: ["v1"], crds: [crd] },
    "openapi/v1.json": Object.fromEntries([...needed].map((name) => [name, definitions[name]])),
    [`crds/${crd}.json`]: read(`crds/${crd}.json`),
  };
  for (const [file, content] of Object.entries(files)) save(`schemas/${file}`, `${JSON.stringify(content)}\n`);
}

usePrograms();
await ensureBuilt("cli", "validation", "portal");
const sandbox = await startSandbox();
try {
  await recordChanges(sandbox);
  await recordSchemas(sandbox);
} finally {
  await sandbox.stop();
}
const meanings = Object.entries(meaningOf).map(async ([name, meaning]) => [name, await meaning(release)]);
save("meaning.json", toJsonLines(Object.fromEntries(await Promise.all(meanings))));
copyFileSync(join(projectRoot, validationTypes), release.path("validation.d.ts"));
save("interface.json", toJsonLines(await publicInterface()));
