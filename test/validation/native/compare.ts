// Asks a real API server and the validator about generated native objects, and describes where they differ.
import { diffLines } from "diff";
import { stringify } from "yaml";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import type { JsonObject, Resource } from "@/lib/model/resource";
import type { Validate, Verdict } from "@/lib/model/verdict";
import { compileValidator } from "@/lib/validation/validator";
import type { TestControlPlane } from "@/test/support/control-plane";
import type { Random } from "../differential/random";
import type { connectForDryRuns } from "../server-verdict";
import { kindOf, mutated } from "./mutate";

export type Server = ReturnType<typeof connectForDryRuns>;
export type Answer = Awaited<ReturnType<Server["dryRun"]>>;

export interface Outcome {
  previous?: Resource;
  resource: Resource;
  answer: Answer;
  verdict: Verdict;
}

/** Refusals that depend on what the cluster has, which no manifest shows. */
const clusterState =
  /not configured (on this cluster|for dual-stack)|failed to allocate|already allocated|no PriorityClass|RuntimeClass .* not found|priority admission controller|Pod Overhead set|already exists/;

const validators = new Map<object, Promise<Validate>>();

function validatorFor(resource: Resource) {
  const kind = kindOf(resource);
  if (!validators.has(kind))
    validators.set(kind, compileValidator(kind, { policies: [], bindings: [], params: [], namespaces: [], webhooks: [] }));
  return validators.get(kind)!;
}

export function collectionOf(resource: Resource, namespace = "default") {
  const { plural, namespaced, group } = kindOf(resource);
  return `/${group ? "apis" : "api"}/${resource.apiVersion}${namespaced ? `/namespaces/${namespace}` : ""}/${plural}`;
}

/** The server panics, and hangs up, on a Job that has a successPolicy and no completions. That counts as a refusal. */
async function ask(server: Server, method: string, path: string, body: JsonObject | Resource): Promise<Answer> {
  return server.dryRun(method, path, body).catch((error) => {
    if (error.code !== "ECONNRESET" || (!path.includes("/jobs") && !path.includes("/cronjobs"))) throw error;
    return { errors: [{ message: "The server hung up." }], warnings: [], object: {} as Answer["object"] };
  });
}

export async function tryCreation(server: Server, resource: Resource): Promise<Outcome> {
  return {
    resource,
    answer: await ask(server, "POST", collectionOf(resource), resource),
    verdict: (await validatorFor(resource))(resource),
  };
}

/** Really creates `previous`, and sends changes to it as merge patches, as `kubectl apply` would. */
export async function tryUpdates(
  plane: TestControlPlane,
  server: Server,
  random: Random,
  previous: Resource,
  count: number,
): Promise<Outcome[]> {
  const path = `${collectionOf(previous)}/${encodeURIComponent(previous.metadata.name)}`;
  await plane.request("POST", collectionOf(previous), previous);
  const outcomes: Outcome[] = [];
  while (outcomes.length < count) {
    const resource = mutated(random, previous);
    if (resource.metadata?.name !== previous.metadata.name) continue;
    const answer = await ask(server, "PATCH", path, mergePatchBetween(previous as JsonObject, resource as JsonObject));
    const outcome = { previous, resource, answer, verdict: (await validatorFor(resource))(resource, previous) };
    // A patch leaves earlier defaults in place, and is refused where they no longer fit. Replacing the object would work.
    if (answer.errors.length > 0 && outcome.verdict.errors.length === 0) outcome.answer = await ask(server, "PUT", path, resource);
    outcomes.push(outcome);
  }
  if (previous.kind === "Service") await plane.request("DELETE", path);
  return outcomes;
}

/** Leaves out nulls, and what the cluster generates or allocates. */
function storedPart({ metadata: _metadata, status: _status, ...rest }: Resource) {
  const allocated = /^(.*controller-uid|clusterIPs?|ipFamilies|ipFamilyPolicy|nodePort|healthCheckNodePort)$/;
  return stringify(JSON.parse(JSON.stringify(rest, (key, value) => (allocated.test(key) ? undefined : (value ?? undefined)))), {
    sortMapEntries: true,
  });
}

function problemOf({ previous, resource, answer, verdict }: Outcome) {
  if (answer.errors.length === 0) {
    if (verdict.errors.length > 0) return "refuses what the server accepts";
    // Admission plugins add to a Pod, a patch leaves the earlier defaults in place, and an image volume is warned of but kept.
    if (previous || resource.kind === "Pod" || verdict.warnings.some(({ plain }) => plain.includes("ImageVolume"))) return undefined;
    const parts = diffLines(storedPart(answer.object), storedPart(verdict.object)).filter(({ added, removed }) => added || removed);
    return parts.length > 0
      ? `stores otherwise: ${parts.map(({ added, value }) => (added ? "+" : "-") + value.trim()).join(" ")}`
      : undefined;
  }
  if (answer.errors.every(({ message }) => clusterState.test(message))) return undefined;
  if (verdict.errors.length === 0)
    return previous && verdict.unchecked.some(({ rule }) => rule !== "Pod Security") ? undefined : "accepts what the server refuses";
  const fields = answer.errors.flatMap(({ field }) => (field && field !== "patch" ? field : []));
  return fields.length === 0 || verdict.errors.some(({ field }) => fields.includes(field))
    ? undefined
    : "names none of the server's fields";
}

export function disagreementOf(outcome: Outcome) {
  const problem = problemOf(outcome);
  const { previous, resource, answer, verdict } = outcome;
  const listed = (errors: Answer["errors"]) => errors.map(({ field, message }) => `${field}: ${message.slice(0, 250)}`);
  return (
    problem && {
      problem,
      server: listed(answer.errors),
      slipway: listed(verdict.errors),
      previous: JSON.stringify(previous),
      resource: JSON.stringify(resource),
    }
  );
}
