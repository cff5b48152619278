// Where a pod may run: affinity, tolerations and spread.
import type {
  V1Affinity,
  V1NodeSelectorTerm,
  V1PodAffinityTerm,
  V1PodSpec,
  V1Toleration,
  V1TopologySpreadConstraint,
} from "@kubernetes/client-node";
import { plainEnum } from "../../plain-messages";
import type { Field } from "../field";
import { checkLabelMap, checkOperands, checkSelector } from "../labels";
import { label, labelText, qualified, subdomain } from "../text-rules";

const required = "requiredDuringSchedulingIgnoredDuringExecution";
const preferred = "preferredDuringSchedulingIgnoredDuringExecution";
const nodeOperators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

function checkWeight(weight: number, at: Field): void {
  if (weight < 1 || weight > 100) at.to("weight").invalid(weight, "must be in the range 1-100", "Must be from 1 to 100.");
}

function checkNodeTerm({ matchExpressions, matchFields }: V1NodeSelectorTerm, isRequired: boolean, at: Field): void {
  at.each("matchExpressions", matchExpressions, (requirement, at) => {
    const { key, operator, values } = requirement;
    if (operator === "Gt" || operator === "Lt") {
      if (values?.length !== 1)
        at.to("values").required("must be specified single value when `operator` is 'Lt' or 'Gt'", `${operator} needs exactly one value.`);
    } else if (!checkOperands(requirement, at))
      at.to("operator").invalid(operator, "not a valid selector operator", plainEnum(operator, nodeOperators));
    at.to("key").matches(key, qualified);
    if (isRequired) at.each("values", values, (value, at) => at.matches(value, labelText));
  });
  at.each("matchFields", matchFields, ({ key, operator, values }, at) => {
    if (operator !== "In" && operator !== "NotIn")
      at.to("operator").invalid(operator, "not a valid selector operator", plainEnum(operator, ["In", "NotIn"]));
    else if (values?.length !== 1)
      at.to("values").required(
        "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
        "Give exactly one value.",
      );
    if (key !== "metadata.name") at.to("key").invalid(key, "not a valid field selector key", 'Must be "metadata.name".');
    else at.each("values", values, (value, at) => at.matches(value, subdomain));
  });
}

function checkLabelKeys(term: Pick<V1PodAffinityTerm, "labelSelector" | "matchLabelKeys" | "mismatchLabelKeys">, at: Field): void {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys } = term;
  for (const list of ["matchLabelKeys", "mismatchLabelKeys"] as const) {
    if (term[list] && !labelSelector) at.to(list).forbidden("must not be specified when labelSelector is not set");
    else at.each(list, term[list], (key, at) => at.matches(key, qualified));
  }
  // For a pod, the API server first adds each key to the selector. So it only objects to a key that the selector has twice.
  const seen = new Set(Object.keys(labelSelector?.matchLabels ?? {}));
  for (const { key } of labelSelector?.matchExpressions ?? []) {
    const index = matchLabelKeys.lastIndexOf(key);
    if (index >= 0 && seen.has(key))
      at.alias(index, "matchLabelKeys", index).invalid(key, "exists in both matchLabelKeys and labelSelector");
    seen.add(key);
  }
  matchLabelKeys.forEach((key, index) => {
    if (mismatchLabelKeys?.includes(key))
      at.to("matchLabelKeys", index).invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
}

function checkPodTerm(term: V1PodAffinityTerm, at: Field): void {
  checkSelector(term.labelSelector, at.to("labelSelector"));
  checkSelector(term.namespaceSelector, at.to("namespaceSelector"));
  term.namespaces?.forEach((name, index) => at.alias("namespace", "namespaces", index).matches(name, label));
  checkLabelKeys(term, at);
  if (at.to("topologyKey").needs(term.topologyKey, "can not be empty")) at.to("topologyKey").matches(term.topologyKey, qualified);
}

function checkAffinity(affinity: V1Affinity, at: Field): void {
  const [nodes, nodesAt] = [affinity.nodeAffinity, at.to("nodeAffinity")];
  const terms = nodes?.[required]?.nodeSelectorTerms;
  if (nodes?.[required]) nodesAt.to(required, "nodeSelectorTerms").needs(terms, "must have at least one node selector term");
  nodesAt.to(required).each("nodeSelectorTerms", terms, (term, at) => checkNodeTerm(term, true, at));
  nodesAt.each(preferred, nodes?.[preferred], ({ weight, preference }, at) => {
    checkWeight(weight, at);
    checkNodeTerm(preference, false, at.to("preference"));
  });
  for (const sort of ["podAffinity", "podAntiAffinity"] as const) {
    at.to(sort).each(required, affinity[sort]?.[required], checkPodTerm);
    at.to(sort).each(preferred, affinity[sort]?.[preferred], ({ weight, podAffinityTerm }, at) => {
      checkWeight(weight, at);
      checkPodTerm(podAffinityTerm, at.to("podAffinityTerm"));
    });
  }
}

function checkToleration({ key, operator = "", value = "", effect, tolerationSeconds }: V1Toleration, at: Field): void {
  at.to("key").matches(key, qualified);
  if (!key && operator !== "Exists") {
    const detail = 'operator must be Exists when `key` is empty, which means "match all values and all keys"';
    at.to("operator").invalid(operator, detail, 'Give a key, or use the operator "Exists" to tolerate every taint.');
  }
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    at.to("effect").invalid(effect ?? "", "effect must be 'NoExecute' when `tolerationSeconds` is set");
  if (operator === "" || operator === "Equal") at.alias("operator", "value").matches(value, labelText);
  else if (operator !== "Exists") at.to("operator").unsupported(operator, ["Equal", "Exists"]);
  else if (value)
    at.alias("operator", "value").invalid(
      value,
      "value must be empty when `operator` is 'Exists'",
      'The operator "Exists" takes no value.',
    );
  at.to("effect").oneOf(effect, ["NoSchedule", "PreferNoSchedule", "NoExecute"]);
}

function checkSpread(constraint: V1TopologySpreadConstraint, later: V1TopologySpreadConstraint[], at: Field): void {
  const { maxSkew, topologyKey, whenUnsatisfiable, minDomains } = constraint;
  if (maxSkew <= 0) at.to("maxSkew").invalid(maxSkew, "must be greater than zero");
  at.to("topologyKey").needs(topologyKey, "can not be empty");
  at.to("whenUnsatisfiable").oneOf(whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"]);
  if (later.some((other) => other.topologyKey === topologyKey && other.whenUnsatisfiable === whenUnsatisfiable)) {
    const plain = "A later constraint has the same topologyKey and whenUnsatisfiable. Keep one of them.";
    at.alias("{topologyKey, whenUnsatisfiable}", "topologyKey").duplicate(`{${topologyKey}, ${whenUnsatisfiable}}`, plain);
  }
  if (minDomains !== undefined && minDomains <= 0) at.to("minDomains").invalid(minDomains, "must be greater than zero");
  if (minDomains !== undefined && whenUnsatisfiable !== "DoNotSchedule")
    at.to("minDomains").invalid(minDomains, `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`);
  for (const policy of ["nodeAffinityPolicy", "nodeTaintsPolicy"] as const) at.to(policy).oneOf(constraint[policy], ["Honor", "Ignore"]);
  checkLabelKeys(constraint, at);
  checkSelector(constraint.labelSelector, at.to("labelSelector"));
}

export function checkScheduling(spec: V1PodSpec, at: Field): void {
  checkLabelMap(spec.nodeSelector, at.to("nodeSelector"));
  if (spec.affinity) checkAffinity(spec.affinity, at.to("affinity"));
  at.each("tolerations", spec.tolerations, checkToleration);
  spec.topologySpreadConstraints?.forEach((constraint, index, all) =>
    checkSpread(constraint, all.slice(index + 1), at.to("topologySpreadConstraints", index)),
  );
  const gates = new Set<string>();
  at.each("schedulingGates", spec.schedulingGates, ({ name }, at) => {
    at.matches(name, qualified);
    at.unique(name, gates);
  });
}
