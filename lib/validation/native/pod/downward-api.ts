// What a variable or a file may take from the pod's own fields and resources.
import type { V1ObjectFieldSelector, V1ResourceFieldSelector } from "@kubernetes/client-node";
import { lowerCase } from "@/lib/cel/go/print";
import { plainEnum } from "../../plain-messages";
import type { Field } from "../field";
import { qualified } from "../text-rules";

const identity = ["metadata.name", "metadata.namespace", "metadata.uid"];
const maps = ["metadata.annotations", "metadata.labels"];
const placement = ["spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"];

const fieldPaths = { variable: [...identity, ...placement], file: [...maps, ...identity] };
const knownPaths = [...identity, ...maps, ...placement, "spec.host", "spec.restartPolicy", "spec.schedulerName", "status.phase"];
const resources = ["limits", "requests"].flatMap((list) => ["cpu", "ephemeral-storage", "memory"].map((name) => `${list}.${name}`));
const sizeDivisors = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

type Use = keyof typeof fieldPaths;

export function checkFieldRef({ apiVersion, fieldPath }: V1ObjectFieldSelector, use: Use, at: Field): void {
  const pathAt = at.to("fieldPath");
  if (!pathAt.needs(fieldPath)) return;
  const [, map, key] = /^(.+?)\['(.*)'\]$/s.exec(fieldPath) ?? [];
  const unconverted = (cause: string, plain?: string): void => pathAt.invalid(fieldPath, `error converting fieldPath: ${cause}`, plain);
  if (apiVersion !== "v1") return unconverted(`unsupported pod version: ${apiVersion}`, 'Its apiVersion must be "v1".');
  const plain = (): string =>
    /^metadata\.(labels|annotations)/.test(fieldPath)
      ? "Name one key in brackets and single quotes, as in metadata.labels['app']."
      : plainEnum(fieldPath, fieldPaths[use]);
  if (map && !maps.includes(map)) unconverted(`field label does not support subscript: ${fieldPath}`, plain());
  else if (map) at.matches(map === "metadata.annotations" ? lowerCase(key!) : key, qualified);
  else if (!knownPaths.includes(fieldPath)) unconverted(`field label not supported: ${fieldPath}`, plain());
  else {
    const path = fieldPath === "spec.host" ? "spec.nodeName" : fieldPath;
    if (!fieldPaths[use].includes(path)) pathAt.unsupported(path, fieldPaths[use], plain());
  }
}

export function checkResourceFieldRef({ containerName, resource, divisor = "0" }: V1ResourceFieldSelector, use: Use, at: Field): void {
  const isHugePages = /^(limits|requests)\.hugepages-/.test(resource);
  if (use === "file" && !containerName) at.to("containerName").required();
  else if (at.to("resource").needs(resource) && !isHugePages) at.to("resource").oneOf(resource, resources);
  if (divisor === "0" || !(isHugePages || resources.includes(resource))) return;
  const name = isHugePages ? "hugepages" : resource.split(".")[1]!.replace("ephemeral-", "local ephemeral ");
  const allowed = name === "cpu" ? ["1m", "1"] : sizeDivisors;
  if (allowed.includes(divisor)) return;
  const detail = `only divisor's values ${allowed.join(name === "cpu" ? " and " : ", ")} are supported with the ${name} resource`;
  at.to("divisor").invalid(resource, detail, plainEnum(divisor, allowed));
}
