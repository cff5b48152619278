import { randomUUID } from "node:crypto";
import { join, posix } from "node:path";
import { PortalError } from "@/lib/model/errors";
import { runRenderer, shortened } from "../program";
import type { Groups, Inputs } from "../renderer";
import { Scratch } from "../scratch";
import { describeSync } from "../source";
import { withoutCrdSchemas, type Workspace } from "../workspace";
import { yieldToEventLoop } from "../yield";
import { batchesFor } from "./batches";

const timeoutMs = 300_000;
/** A failed batch is cut into this many, so that one broken directory costs a few calls and a thousand cost little more than one each. */
const splitInto = 6;

/** What kustomize printed, or why it could not. */
export type Printed = string | { error: PortalError; isDuplicate?: boolean };

/** The portal's own variables hold its secrets, and kustomize has no use for them. */
function variablesFor({ usesRemote }: Inputs): NodeJS.ProcessEnv {
  const kept = usesRemote ? /^(PATH|HOME|TMPDIR|SSH_AUTH_SOCK|SSL_CERT_\w+|GIT_(CONFIG|SSH|SSL)\w*|(HTTPS?|NO)_PROXY)$/i : /^PATH$/;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => kept.test(name))) as NodeJS.ProcessEnv;
  return { ...inherited, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: usesRemote ? "https:http:ssh" : "none" };
}

function failureOf({ path, files, top, source }: Inputs, stderr: string): Printed {
  const complaint = stderr.replace(/^# Warning.*$/gm, "");
  const named = [...files.keys()].filter((file) => complaint.includes(posix.basename(file)));
  return {
    error: new PortalError("refused", {
      message: `${path} does not build${top!.merged ? ` with the settings of ${describeSync(source.sync!)}` : ""}: ${shortened(complaint)}`,
      files: named,
    }),
    isDuplicate: complaint.includes("already registered id"),
  };
}

function runKustomize(scratch: Scratch, directory: string, unit: Inputs): Promise<Printed> {
  // Lifting the restriction is safe only when every reference was walked, which a remote's were not.
  const args = [
    "build",
    ...(unit.loadsOutsideRoot && !unit.usesRemote ? ["--load-restrictor=LoadRestrictionsNone"] : []),
    join(scratch.directory, directory),
  ];
  return runRenderer("kustomize", args, { env: variablesFor(unit), timeoutMs }, unit.path).then(
    ({ exitCode, stdout, stderr }) => (exitCode === 0 ? String(stdout) : failureOf(unit, scratch.withoutOwnPath(stderr))),
    (error: PortalError) => ({ error }),
  );
}

/** Each unit's copy of its directory. Units share one copy of the repository, unless they need other content at the same path. */
type Copies = Map<Inputs, string>;

/** With `trimmed`, it leaves out the schemas of CRDs, and notes there the units that had any. */
async function copyFiles(units: Inputs[], scratch: Scratch, trimmed?: Set<Inputs>): Promise<Copies> {
  const copies: Copies = new Map();
  const copied = new Set<string>();
  const cut = new Set<string>();
  for (const [index, unit] of units.entries()) {
    const { tree, files, rewritten, top } = unit;
    const folder = rewritten || tree !== units[0]!.tree ? `repository-${index}` : "repository";
    copies.set(unit, `${folder}/${top!.directory}`);
    for (const { file, settings } of rewritten ?? []) {
      // A kustomization with nothing in it is an error, and a directory with nothing in it is not.
      if (!copied.has(`${folder}/${file}`)) scratch.write(`${folder}/${file}`, JSON.stringify({ resources: [], ...settings }));
      copied.add(`${folder}/${file}`);
    }
    const manifests = new Set(unit.sources.map(({ path }) => path));
    const wanted = [...files].filter(([path]) => copied.size < copied.add(`${folder}/${path}`).size);
    const contents = await Promise.all(wanted.map(([, entry]) => (entry.target ? undefined : tree.read(entry))));
    for (const [position, [path, { target }]] of wanted.entries()) {
      await yieldToEventLoop();
      const short = trimmed && manifests.has(path) && withoutCrdSchemas(String(contents[position]));
      if (short) cut.add(path);
      if (target) scratch.link(`${folder}/${path}`, posix.relative(`/${posix.dirname(path)}`, `/${target}`) || ".");
      else scratch.write(`${folder}/${path}`, short || contents[position]!);
    }
    if (cut.size > 0 && [...files.keys()].some((path) => cut.has(path))) trimmed!.add(unit);
  }
  return copies;
}

/** Builds several directories as the bases of one kustomization, with a marker after each to tell their outputs apart. */
async function buildTogether(scratch: Scratch, copies: Copies, units: Inputs[]): Promise<Printed[]> {
  if (units.length === 1) return [await runKustomize(scratch, copies.get(units[0]!)!, units[0]!)];
  const marker = `end-${randomUUID()}`;
  const resources = units.flatMap((unit, index) => {
    scratch.write(`${marker}/${index}.yaml`, `apiVersion: v1\nkind: End\nmetadata:\n  name: ${marker}-${index}\n`);
    return [`../${copies.get(unit)}`, `${index}.yaml`];
  });
  scratch.write(`${marker}/kustomization.yaml`, JSON.stringify({ sortOptions: { order: "fifo" }, resources }));
  const output = await runKustomize(scratch, marker, units[0]!);
  const parts =
    typeof output === "string" ? output.split(new RegExp(`^apiVersion: v1\nkind: End\nmetadata:\n  name: ${marker}-\\d+\n`, "m")) : [];
  if (parts.length === units.length + 1) return parts.slice(0, -1);

  const size = Math.ceil(units.length / splitInto);
  const starts = Array.from({ length: Math.ceil(units.length / size) }, (_, index) => index * size);
  return (await Promise.all(starts.map((start) => buildTogether(scratch, copies, units.slice(start, start + size))))).flat();
}

/** Builds directories from copies of their own files. Starting kustomize costs more than a small build, so they share calls. */
export async function build(
  workspace: Workspace,
  units: Inputs[],
  groups: Groups,
  trims = groups?.includes("apiextensions.k8s.io") === false,
): Promise<Map<string, Printed>> {
  const results = new Map<string, Printed>();
  const cacheKey = ({ digest }: Inputs): string => `${digest} without CRD schemas`;
  const unbuilt: Inputs[] = [];
  for (const unit of new Map(units.map((each) => [each.digest, each])).values()) {
    const known = workspace.built.get(unit.digest) ?? (trims ? workspace.built.get(cacheKey(unit)) : undefined);
    if (known === undefined) unbuilt.push(unit);
    else results.set(unit.digest, known);
  }
  if (unbuilt.length === 0) return results;

  const scratch = new Scratch(workspace.scratchDir);
  const trimmed = new Set<Inputs>();
  try {
    const copies = await copyFiles(unbuilt, scratch, trims ? trimmed : undefined);
    const building = (await batchesFor(workspace, unbuilt, groups)).map(async (batch) => {
      const outputs = await buildTogether(scratch, copies, batch);
      batch.forEach((unit, index) => results.set(unit.digest, outputs[index]!));
      // Proofs use this cache, so it only holds directories that were built alone, as a syncer builds them.
      if (batch.length === 1 && typeof outputs[0] === "string")
        workspace.built.set(trimmed.has(batch[0]!) ? cacheKey(batch[0]!) : batch[0]!.digest, outputs[0]);
    });
    await Promise.all(building);
  } finally {
    await scratch.remove();
  }
  // A patch may have been meant for the part that was left out.
  const failed = [...trimmed].filter(({ digest }) => typeof results.get(digest) !== "string");
  return failed.length > 0 ? new Map([...results, ...(await build(workspace, failed, groups, false))]) : results;
}
