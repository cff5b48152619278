// When a Job counts as failed or as succeeded.
import type { V1JobSpec, V1PodFailurePolicyOnExitCodesRequirement, V1PodFailurePolicyRule } from "@kubernetes/client-node";
import type { Field } from "../field";
import { qualified } from "../text-rules";

const maxRules = 20;

function checkChoice(value: string | undefined, allowed: string[], at: Field): void {
  if (at.needs(value, `valid values: [${allowed.map((choice) => `"${choice}"`).join(" ")}]`)) at.oneOf(value, allowed);
}

function checkExitCodes(
  { operator, containerName, values = [] }: V1PodFailurePolicyOnExitCodesRequirement,
  spec: V1JobSpec,
  at: Field,
): void {
  const { containers = [], initContainers = [] } = spec.template.spec!;
  checkChoice(operator, ["In", "NotIn"], at.to("operator"));
  if (containerName !== undefined && ![...containers, ...initContainers].some(({ name }) => name === containerName))
    at.to("containerName").invalid(containerName, "must be one of the container or initContainer names in the pod template");
  if (values.length === 0) at.to("values").invalid(null, "at least one value is required");
  if (values.length > 255) at.to("values").tooMany(values.length, 255);
  const seen = new Set<number>();
  at.each("values", values, (value, at) => {
    if (operator === "In" && value === 0) at.invalid(value, "must not be 0 for the In operator");
    if (seen.has(value)) at.duplicate(value);
    seen.add(value);
  });
  if (values.some((value, index) => value < values[index - 1]!))
    at.to("values").invalid(values, "must be ordered", "List the codes from low to high.");
}

function checkFailureRule({ action, onExitCodes, onPodConditions }: V1PodFailurePolicyRule, spec: V1JobSpec, at: Field): void {
  checkChoice(action, ["Count", "FailIndex", "FailJob", "Ignore"], at.to("action"));
  if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined)
    at.to("action").invalid(action, "requires the backoffLimitPerIndex to be set");
  if (onExitCodes) checkExitCodes(onExitCodes, spec, at.to("onExitCodes"));
  if (onPodConditions && onPodConditions.length > maxRules) at.to("onPodConditions").tooMany(onPodConditions.length, maxRules);
  at.each("onPodConditions", onPodConditions, ({ type, status }, at) => {
    at.to("type").matches(type, qualified);
    checkChoice(status, ["False", "True", "Unknown"], at.to("status"));
  });
  if (onExitCodes && onPodConditions)
    at.invalid(
      "",
      "specifying both OnExitCodes and OnPodConditions is not supported",
      "Use either onExitCodes or onPodConditions, not both.",
    );
  if (!onExitCodes && !onPodConditions)
    at.invalid("", "specifying one of OnExitCodes and OnPodConditions is required", "Give onExitCodes or onPodConditions.");
}

export function checkFailurePolicy(spec: V1JobSpec, at: Field): void {
  const rules = spec.podFailurePolicy?.rules ?? [];
  if (rules.length > maxRules) at.to("rules").tooMany(rules.length, maxRules);
  at.each("rules", rules, (rule, at) => checkFailureRule(rule, spec, at));
}

/** How many indexes a list such as `0,2-4` names, or what is wrong with it. */
function countIndexes(text: string, completions: number): number | string {
  let [count, last] = [0, -1];
  for (const interval of text ? text.split(",") : []) {
    const ends = interval.split("-");
    if (ends.length > 2)
      return `the fragment "${interval}" violates the requirement that an index interval can have at most two parts separated by '-'`;
    for (const end of ends) {
      if (!/^\+?\d+$/.test(end)) return `cannot convert string to integer for index: "${end}"`;
      if (Number(end) >= completions) return `too large index: "${end}"`;
      if (Number(end) <= last) return `non-increasing order, previous: ${last}, current: ${Number(end)}`;
      last = Number(end);
    }
    count += last - Number(ends[0]) + 1;
  }
  return count;
}

export function checkSuccessPolicy({ successPolicy, completionMode, completions = 0 }: V1JobSpec, at: Field): void {
  if (completionMode !== "Indexed")
    return at.invalid(successPolicy, "requires indexed completion mode", 'This needs completionMode: "Indexed".');
  const rules = successPolicy!.rules;
  if (!at.to("rules").needs(rules, "at least one rules must be specified when the successPolicy is specified")) return;
  if (rules.length > maxRules) at.to("rules").tooMany(rules.length, maxRules);
  at.each("rules", rules, ({ succeededCount: count, succeededIndexes: indexes }, at) => {
    if (count === undefined && indexes === undefined)
      at.required("at least one of succeededCount or succeededIndexes must be specified", "Give succeededCount or succeededIndexes.");
    const total = indexes === undefined ? Infinity : countIndexes(indexes, completions);
    if (typeof total === "string")
      at.to("succeededIndexes").invalid(
        indexes,
        `error parsing succeededIndexes: ${total}`,
        'List rising indexes below completions, such as "0,2-4".',
      );
    if (count === undefined) return;
    const countAt = at.to("succeededCount");
    countAt.notNegative(count);
    if (count > completions) countAt.invalid(count, `must be less than or equal to ${completions} (the number of specified completions)`);
    if (typeof total === "number" && count > total)
      countAt.invalid(count, `must be less than or equal to ${total} (the number of indexes in the specified succeededIndexes field)`);
  });
}
