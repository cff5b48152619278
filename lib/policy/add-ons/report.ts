// Words what the add-ons' policies said of one request as errors, warnings and unchecked rules.
import { startsWith } from "@/lib/model/json-walk";
import { formatPath, isJsonObject, type Path, type Resource } from "@/lib/model/resource";
import { noFindings, wholeResource } from "@/lib/model/verdict";
import { asSentence } from "@/lib/validation/plain-messages";
import type { PolicyResult } from "../engine";
import type { Check, Outcome, PolicyFacts } from "./contract";
import { wordsOf } from "./denied-field";
import type { View } from "./views";
import { readsOnlyImages } from "./workloads";

export interface Answer extends Pick<Check, "policy" | "doubt"> {
  view: View;
  outcomes: Outcome[];
}

const maxMessageLength = 2000;

const labelOf = ({ title, name }: PolicyFacts): string => `${title} ${name}`;

/** A policy's message may quote the resource, and a Secret's values must not end up in a CI log. */
function withoutSecrets(text: string, resource: Resource | undefined): string {
  if (resource?.kind !== "Secret") return text;
  const valuesIn = (part: unknown): string[] => (isJsonObject(part) ? Object.values(part).map(String) : []);
  const [encoded, plain] = [valuesIn(resource.data), valuesIn(resource.stringData)];
  const decoded = encoded.map((value) => Buffer.from(value, "base64").toString());
  const values = [...encoded, ...decoded, ...plain, ...plain.map((value) => Buffer.from(value).toString("base64"))].filter(Boolean);
  return values.sort((one, other) => other.length - one.length).reduce((rest, value) => rest.replaceAll(value, "…"), text);
}

/** Why a violation does not stop the change. */
function leniencyOf({ policy, view }: Answer): string | undefined {
  if (view.of === "written") return "the API server's defaults satisfy it, but the file as it is written does not";
  if (policy.action !== "deny") return policy.action === "audit" ? "it only audits" : "it only warns";
  return view.isUnchanged ? "it refuses the pods, with or without this change" : undefined;
}

/** Of a Microservice's children, only the image is the same under any settings. */
function needsOperatorSettings({ policy, outcomes }: Answer): boolean {
  if (!policy.source) return false;
  return !readsOnlyImages(wordsOf(policy.source)) || outcomes.some((each) => each.kind === "violated" && each.path.at(-1) !== "image");
}

/** A violation proves nothing if it is at a field whose value is not known yet, or around one that the rule reads. */
function doubtOf({ policy, view, doubt }: Answer, outcome: Outcome, unknownFields: Path[]): string | undefined {
  if (outcome.kind === "undecided") return outcome.why;
  const path = view.pathOf(outcome.path);
  const isRead = (field: Path): boolean => wordsOf(policy.source).has(String(field.findLast((step) => typeof step === "string")));
  const unknown = unknownFields.find((field) => startsWith(path, field) || (startsWith(field, path) && isRead(field)));
  return doubt ?? (unknown && `It reads ${formatPath(unknown)}, whose value is not in Git.`);
}

export function report(answers: Answer[], unknownFields: Path[], assumesSettings = false): PolicyResult {
  const result = noFindings();
  const seen = new Set<string>();
  const isNew = (...key: unknown[]): boolean => seen.size < seen.add(JSON.stringify(key)).size;
  const fieldOf = (path: Path): string => formatPath(path) || wholeResource;
  const answered = new Set<PolicyFacts>();
  const forOperator = new Set<string>();

  for (const answer of answers) {
    const { policy, view, outcomes } = answer;
    const rule = labelOf(policy);
    const isUndecidable = assumesSettings && needsOperatorSettings(answer);
    if (isUndecidable) forOperator.add(policy.name);
    if (isUndecidable || (view.of === "written" && answered.has(policy))) continue;
    for (const outcome of outcomes) {
      answered.add(policy);
      const safe = (text: string): string => withoutSecrets(text, view.subject.request.resource).slice(0, maxMessageLength);
      const doubt = doubtOf(answer, outcome, unknownFields);
      if (outcome.kind === "undecided" || doubt) {
        const why = `${rule}: ${safe(doubt!)}`;
        if (view.of !== "written" && isNew(rule)) result.unchecked.push({ field: wholeResource, rule, why });
        continue;
      }
      const [text, path, leniency] = [safe(outcome.text), view.pathOf(outcome.path), leniencyOf(answer)];
      if (!isNew(rule, path, text)) continue;
      const remark = leniency ?? (view.of === "resource" ? undefined : "it would refuse the pods");
      const plain = `${asSentence(text)} (${rule}${remark ? `: ${remark}` : ""})`;
      (leniency ? result.warnings : result.errors).push({
        field: fieldOf(path),
        reason: "Policy",
        message: policy.prefix + text,
        path,
        plain,
      });
    }
  }
  if (forOperator.size > 0) {
    const rule = `Policies on what the service becomes (${[...forOperator].join(", ")})`;
    result.unchecked.push({ field: wholeResource, rule, why: `${rule}: What they say depends on the operator's settings.` });
  }
  return result;
}
