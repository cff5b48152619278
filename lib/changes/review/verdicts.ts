// What the API server would answer to each changed resource, with the line that writes the value.
import { joinResults, validateChanges } from "@/lib/catalog/add-ons";
import type { Tree } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import type { Finding } from "@/lib/model/change";
import { unlessRefused } from "@/lib/model/errors";
import { isFluxRelease, isHelmValues } from "@/lib/model/helm-values";
import { valueAt, type Path, type Resource } from "@/lib/model/resource";
import { describeError, type FieldError } from "@/lib/model/verdict";
import type { PlanItem } from "@/lib/plan/contract";
import { namespacesIn } from "@/lib/plan/resolve/namespaces";
import { valuesToValidate } from "@/lib/plan/resolve/resolve";
import { locateField, readUnit } from "@/lib/plan/setters/locate";
import type { TracedChange, TracedDiff } from "@/lib/render/diff";
import { isSecret } from "@/lib/render/secrets";
import { yieldToEventLoop } from "@/lib/render/yield";
import { isRulesSkippedNotice } from "@/lib/validation";
import { describeUnchecked } from "../text/verdict";
import type { ReviewContext } from "./contract";

/** Each costs a walk through the unit's files, and nobody reads more of them. */
const mostLocated = 50;
const mostPerResource = 20;

type Place = Pick<Finding, "file" | "line">;

/** With a Secret's values, which the verdict needs. */
export function itemOf({ change, environment, pair, before, after }: TracedChange): PlanItem {
  const { name } = (after ?? before)!.metadata;
  const { root } = (pair.after.at(-1) ?? pair.before.at(-1))!;
  // A generated name changes with its content, and the cluster gets the new one.
  return { environment: environment.name, target: { ...change.target, name }, root, before, after };
}

async function placeOf({ workspace }: ReviewContext, tree: Tree, diff: TracedDiff, { pair }: TracedChange, path: Path): Promise<Place> {
  const rendered = pair.after.at(-1);
  if (!rendered || rendered.source.sync?.pin) return {};
  const resources = diff.pairs.flatMap(({ after }) =>
    after.filter(
      (each) => each.environment === rendered.environment && each.sourceKey === rendered.sourceKey && each.unit === rendered.unit,
    ),
  );
  const contextOf = await readUnit(workspace, tree, rendered.source, { path: rendered.unit, digest: "", files: [], resources });
  const location = await unlessRefused(locateField(contextOf(rendered.resource), path));
  const entry = location && (await unlessRefused(tree.find(location.file)))?.entry;
  if (!location || !entry) return { file: rendered.file };
  const document = readManifests(String(await tree.read(entry))).documents[location.document];
  return { file: location.file, line: document?.locate(location.path).line };
}

/** A policy's message can quote any part of a Secret, in any form, and so can an error about its data. */
function mayQuoteSecret({ path: [field], message }: FieldError): boolean {
  return field !== "metadata" && !message.includes("field is immutable");
}

function messageOf(resource: Resource, error: FieldError): string {
  if (!isSecret(resource) || !mayQuoteSecret(error)) return describeError(error);
  return describeError({ ...error, plain: "The message is left out, since it may quote the Secret. Run `slipway validate .` to see it." });
}

const unchecked = (message: string): Finding => ({ severity: "unchecked", message });

/** A review pulls no chart, so only one that is whole in the repository has been rendered with the new values. */
function hasUntriedChart({ pairs }: TracedDiff, { change: { target }, pair }: TracedChange): boolean {
  const release = pair.after.at(-1);
  if (!release || !isHelmValues(target)) return release !== undefined && isFluxRelease(target);
  return !pairs.some(({ after }) => after.some(({ isFromChart, sourceKey }) => isFromChart && sourceKey === release.sourceKey));
}

/** In the order of the diff's changes. */
export async function verdictFindings(context: ReviewContext, tree: Tree, diff: TracedDiff): Promise<Finding[][]> {
  const items = diff.changes.map(itemOf);
  const findings = diff.changes.map((): Finding[] => []);
  const rulesFor = context.rulesOf(items);
  const namespaces = new Map<string, Resource[]>();
  const checks = [];
  for (const [position, { environment, pair, before, after }] of diff.changes.entries()) {
    const item = items[position]!;
    if (hasUntriedChart(diff, diff.changes[position]!)) findings[position]!.push(unchecked("Its chart's templates are not checked."));
    // No cluster sees a release's values.
    if (isHelmValues(item.target)) continue;
    if (valueAt(after, ["sops", "mac"]) !== undefined) {
      findings[position]!.push(unchecked("It is encrypted with SOPS, so it is not checked."));
      continue;
    }
    await yieldToEventLoop();
    if (!namespaces.has(environment.name))
      namespaces.set(environment.name, namespacesIn({ index: context.index, items }, environment.name));
    const { caveat, ...rules } = await rulesFor(environment, (after ?? before)!, namespaces.get(environment.name)!);
    if (caveat) findings[position]!.push(unchecked(caveat));
    // Under a new name, the cluster sees a new object.
    const values = valuesToValidate(
      before && after && before.metadata.name !== after.metadata.name ? { ...item, before: undefined } : item,
    );
    checks.push({ ...rules, position, values, unknownFields: pair.after.at(-1)?.unknownFields });
  }

  let located = 0;
  const resolved = checks.map(({ position, kind }) => ({
    ...items[position]!,
    kind,
    existing: diff.changes[position]!.pair.before.at(-1),
  }));
  const verdicts = (await validateChanges(checks)).map((verdict, index) => {
    const further = verdict.errors.length === 0 && context.checkFurther?.(resolved[index]!, resolved);
    return further ? joinResults(verdict, further) : verdict;
  });
  for (const [index, { position }] of checks.entries()) {
    const [verdict, traced] = [verdicts[index]!, diff.changes[position]!];
    const errors = verdict.errors.filter((error) => !isRulesSkippedNotice(error));
    const all = [...errors.map((error) => ["error", error] as const), ...verdict.warnings.map((error) => ["warning", error] as const)];
    for (const [severity, error] of all.slice(0, mostPerResource)) {
      const place = ++located <= mostLocated ? await placeOf(context, tree, diff, traced, error.path) : {};
      findings[position]!.push({ severity, message: messageOf((traced.after ?? traced.before)!, error), ...place });
    }
    // Nothing but a policy can refuse a deletion, and one that cannot be asked says little.
    if (traced.after) findings[position]!.push(...describeUnchecked(verdict).slice(0, mostPerResource).map(unchecked));
  }
  return findings;
}
