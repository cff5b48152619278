import type { V1Container, V1EnvFromSource, V1EnvVar } from "@kubernetes/client-node";
import { asPrefix } from "@/lib/cel/names";
import type { Field, TextRule } from "../field";
import { configKey, subdomain, variableName } from "../text-rules";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api";

/** The API server checks this name as if it were a prefix. */
const sourceName: TextRule = { ...subdomain, problems: asPrefix(subdomain.problems) };

function checkVariable({ name, value, valueFrom }: V1EnvVar, at: Field): void {
  if (at.to("name").needs(name)) at.to("name").matches(name, variableName);
  if (!valueFrom) return;
  const from = at.to("valueFrom");
  if (valueFrom.fieldRef) checkFieldRef(valueFrom.fieldRef, "variable", from.to("fieldRef"));
  if (valueFrom.resourceFieldRef) checkResourceFieldRef(valueFrom.resourceFieldRef, "variable", from.to("resourceFieldRef"));
  for (const source of ["configMapKeyRef", "secretKeyRef"] as const) {
    const selector = valueFrom[source];
    if (!selector) continue;
    from.to(source, "name").matches(selector.name ?? "", subdomain);
    if (from.to(source, "key").needs(selector.key)) from.to(source, "key").matches(selector.key, configKey);
  }
  const sources = Object.keys(valueFrom).length;
  if (sources === 0) from.invalid("", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`");
  else if (value) from.invalid("", "may not be specified when `value` is not empty", "Use either value or valueFrom, not both.");
  else if (sources > 1) from.invalid("", "may not have more than one field specified at a time", "Keep only one source.");
}

function checkSource(source: V1EnvFromSource, index: number, list: Field): void {
  list.to(index, "prefix").matches(source.prefix, variableName);
  const given = (["configMapRef", "secretRef"] as const).filter((key) => source[key]);
  for (const key of given) {
    const [name, at] = [source[key]!.name, list.to(index, key).to("name")];
    if (at.needs(name)) at.matches(name, sourceName);
  }
  if (given.length === 0) list.unnamed(index).invalid("", "must specify one of: `configMapRef` or `secretRef`");
  if (given.length > 1)
    list.unnamed(index).invalid("", "may not have more than one field specified at a time", "Give each source an item of its own.");
}

export function checkEnvironment({ env, envFrom }: V1Container, at: Field): void {
  const names = new Set<string>();
  at.each("env", env, checkVariable);
  at.each("env", env, ({ name }, at) => at.to("name").warnOfRepeat(name, names));
  envFrom?.forEach((source, index) => checkSource(source, index, at.to("envFrom")));
}
