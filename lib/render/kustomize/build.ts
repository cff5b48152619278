import { randomUUID } from "node:crypto";
import { join, posix } from "node:path";
import { isNotInstalled, runProgram } from "@/lib/git/program";
import { PortalError } from "@/lib/model/errors";
import type { Inputs } from "../renderer";
import { Scratch } from "../scratch";
import type { Workspace } from "../workspace";
import { yieldToEventLoop } from "../yield";

const timeoutMs = 300_000;
const mostComplaintLength = 400;
/** A failed batch is cut into this many, so that one broken directory costs a few calls and a thousand cost little more than one each. */
const splitInto = 6;

/** What kustomize printed, or why it could not. */
export type Built = string | { error: PortalError; isDuplicate?: boolean };

/** The portal's own variables hold its secrets, and kustomize has no use for them. */
function variablesFor({ usesRemote }: Inputs): NodeJS.ProcessEnv {
  const kept = usesRemote ? /^(PATH|HOME|TMPDIR|SSH_AUTH_SOCK|SSL_CERT_\w+|GIT_(CONFIG|SSH|SSL)\w*|(HTTPS?|NO)_PROXY)$/i : /^PATH$/;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => kept.test(name))) as NodeJS.ProcessEnv;
  return { ...inherited, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: usesRemote ? "https:http:ssh" : "none" };
}

function unfinished({ path }: Inputs, cause: unknown): Built {
  const facts = isNotInstalled(cause)
    ? { message: `${path} needs kustomize, which is not installed.`, remedy: "Put it on PATH." }
    : { message: `kustomize did not finish building ${path}.`, cause };
  return { error: new PortalError("unavailable", facts) };
}

function failureOf({ path, files }: Inputs, stderr: string): Built {
  const complaint = stderr
    .replace(/^# Warning.*$|^Error: /gm, "")
    .replace(/\s+/g, " ")
    .trim();
  // Kustomize nests one failure in another, so the cause is at the end of its message.
  const shown = complaint.length > mostComplaintLength ? `…${complaint.slice(-mostComplaintLength)}` : complaint;
  const named = [...files.keys()].filter((file) => complaint.includes(posix.basename(file)));
  return {
    error: new PortalError("refused", { message: `${path} does not build: ${shown}`, files: named }),
    isDuplicate: complaint.includes("already registered id"),
  };
}

function runKustomize({ directory: scratch }: Scratch, directory: string, unit: Inputs): Promise<Built> {
  // Lifting the restriction is safe only when every reference was walked, which a remote's were not.
  const args = [
    "build",
    ...(unit.loadsOutsideRoot && !unit.usesRemote ? ["--load-restrictor=LoadRestrictionsNone"] : []),
    join(scratch, directory),
  ];
  return runProgram("kustomize", args, { env: variablesFor(unit), timeoutMs }).then(
    ({ exitCode, stdout, stderr }) => (exitCode === 0 ? String(stdout) : failureOf(unit, stderr.replaceAll(`${scratch}/repository/`, ""))),
    (cause: unknown) => unfinished(unit, cause),
  );
}

async function copyFiles(units: Inputs[], scratch: Scratch): Promise<void> {
  const files = new Map(units.flatMap(({ tree, files }) => [...files].map(([path, entry]) => [path, { tree, entry }] as const)));
  const contents = await Promise.all([...files.values()].map(({ tree, entry }) => (entry.target ? undefined : tree.read(entry))));
  for (const [index, [path, { entry }]] of [...files].entries()) {
    await yieldToEventLoop();
    if (entry.target) scratch.link(`repository/${path}`, posix.relative(`/${posix.dirname(path)}`, `/${entry.target}`) || ".");
    else scratch.write(`repository/${path}`, contents[index]!);
  }
}

/** Builds several directories as the bases of one kustomization, with a marker after each to tell their outputs apart. */
async function buildTogether(scratch: Scratch, units: Inputs[]): Promise<Built[]> {
  if (units.length === 1) return [await runKustomize(scratch, `repository/${units[0]!.top!.directory}`, units[0]!)];
  const marker = `end-${randomUUID()}`;
  const resources = units.flatMap(({ top }, index) => {
    scratch.write(`${marker}/${index}.yaml`, `apiVersion: v1\nkind: End\nmetadata:\n  name: ${marker}-${index}\n`);
    return [`../repository/${top!.directory}`, `${index}.yaml`];
  });
  scratch.write(`${marker}/kustomization.yaml`, JSON.stringify({ sortOptions: { order: "fifo" }, resources }));
  const output = await runKustomize(scratch, marker, units[0]!);
  const parts =
    typeof output === "string" ? output.split(new RegExp(`^apiVersion: v1\nkind: End\nmetadata:\n  name: ${marker}-\\d+\n`, "m")) : [];
  if (parts.length === units.length + 1) return parts.slice(0, -1);

  const size = Math.ceil(units.length / splitInto);
  const results: Built[] = [];
  for (let start = 0; start < units.length; start += size)
    results.push(...(await buildTogether(scratch, units.slice(start, start + size))));
  return results;
}

/** Builds directories of one tree from copies of their own files. Starting kustomize costs more than a small build, so they share calls. */
export async function build(workspace: Workspace, units: Inputs[]): Promise<Map<Inputs, Built>> {
  const results = new Map<Inputs, Built>();
  const batches = new Map<unknown, Inputs[]>();
  for (const unit of units) {
    const known = workspace.built.get(unit.digest);
    const batchKey = unit.buildsAlone || unit.usesRemote ? unit : Boolean(unit.loadsOutsideRoot);
    if (known === undefined) batches.set(batchKey, [...(batches.get(batchKey) ?? []), unit]);
    else results.set(unit, known);
  }
  if (batches.size === 0) return results;

  const scratch = new Scratch(workspace.scratchDir);
  try {
    await copyFiles([...batches.values()].flat(), scratch);
    for (const batch of batches.values()) {
      const outputs = await buildTogether(scratch, batch);
      batch.forEach((unit, index) => results.set(unit, outputs[index]!));
      // Proofs use this cache, so it only holds directories that were built alone, as a syncer builds them.
      if (batch.length === 1 && typeof outputs[0] === "string") workspace.built.set(batch[0]!.digest, outputs[0]);
    }
  } finally {
    await scratch.remove();
  }
  return results;
}
