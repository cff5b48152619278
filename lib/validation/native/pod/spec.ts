// A pod's spec, and the templates that hold one.
import type { V1PodSpec, V1PodTemplateSpec, V1Volume } from "@kubernetes/client-node";
import { nameRule } from "@/lib/cel/names";
import { checkIp } from "../addresses";
import type { Field, TextRule } from "../field";
import { checkAnnotationMap, checkLabelMap } from "../labels";
import { label, qualified, subdomain } from "../text-rules";
import { maxInt32 } from "../values";
import { checkPodAnnotations } from "./annotations";
import { checkContainers } from "./containers";
import { defaultPodSpec } from "./defaults";
import { dropGatedPodFields } from "./feature-gates";
import { checkHost, type Placed } from "./host";
import { checkPodResources } from "./resources";
import { checkScheduling } from "./scheduling";
import { checkPodSecurity } from "./security-context";
import { checkVolumes } from "./volumes";

const searchLabel = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
const searchDomain: TextRule = {
  problems: nameRule(
    253,
    `${searchLabel}(\\.${searchLabel})*`,
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and must start and end with an alphanumeric character",
    ["example.com"],
  ),
  plain: subdomain.plain,
};

function checkDns({ dnsPolicy, dnsConfig }: V1PodSpec, specAt: Field): void {
  specAt.to("dnsPolicy").oneOf(dnsPolicy, ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
  const at = specAt.to("dnsConfig");
  if (dnsPolicy === "None") {
    if (!at.needs(dnsConfig, "must provide `dnsConfig` when `dnsPolicy` is None")) return;
    if (!at.to("nameservers").needs(dnsConfig.nameservers, "must provide at least one DNS nameserver when `dnsPolicy` is None")) return;
  }
  if (!dnsConfig) return;
  const { nameservers = [], searches = [], options } = dnsConfig;
  if (nameservers.length > 3) at.to("nameservers").invalid(nameservers, "must not have more than 3 nameservers");
  at.each("nameservers", nameservers, checkIp);
  if (searches.length > 32) at.to("searches").invalid(searches, "must not have more than 32 search paths");
  if (searches.join(" ").length > 2048)
    at.to("searches").invalid(searches, "must not have more than 2048 characters (including spaces) in the search list");
  at.each("searches", searches, (search, at) => search === "." || at.matches(search.replace(/\.$/, ""), searchDomain));
  at.each("options", options, ({ name }, at) => at.unnamed("name").needs(name, "must not be empty"));
}

function checkResourceClaims({ resourceClaims }: V1PodSpec, at: Field): void {
  const names = new Set<string>();
  at.each("resourceClaims", resourceClaims, ({ name, ...sources }, at) => {
    if (at.to("name").needs(name) && at.passes(() => at.to("name").matches(name, label))) at.to("name").unique(name, names);
    const given = Object.entries(sources);
    if (given.length > 1) at.invalid(sources, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified");
    if (given.length === 0) at.invalid(sources, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
    for (const [key, source] of given) at.to(key).matches(source, subdomain);
  });
}

function placedVolumes(spec: V1PodSpec, at: Field): [V1Volume, Field][] {
  return (spec.volumes ?? []).map((volume, index) => [volume, at.to("volumes", index)]);
}

export function preparePodSpec(spec: V1PodSpec, at: Field): void {
  defaultPodSpec(spec);
  dropGatedPodFields(spec, at);
}

export function checkPodSpec(spec: V1PodSpec, at: Field, volumes = placedVolumes(spec, at)): Placed[] {
  const containers = checkContainers(spec, checkVolumes(volumes), at);
  checkResourceClaims(spec, at);
  checkPodResources(spec, at);
  checkScheduling(spec, at);
  checkPodSecurity(spec, at);
  checkHost(spec, containers, at);
  checkDns(spec, at);
  at.to("restartPolicy").oneOf(spec.restartPolicy, ["Always", "OnFailure", "Never"]);
  for (const key of ["serviceAccountName", "nodeName", "priorityClassName", "runtimeClassName"] as const)
    at.to(key).matches(spec[key], subdomain);
  for (const key of ["hostname", "subdomain"] as const) at.to(key).matches(spec[key], label);
  at.to("activeDeadlineSeconds").between(spec.activeDeadlineSeconds, 1, maxInt32);
  if (spec.preemptionPolicy === "") at.to("preemptionPolicy").required();
  else at.to("preemptionPolicy").oneOf(spec.preemptionPolicy, ["PreemptLowerPriority", "Never"]);
  at.each("readinessGates", spec.readinessGates, ({ conditionType }, at) => at.to("conditionType").matches(conditionType, qualified));
  at.each("hostAliases", spec.hostAliases, ({ ip, hostnames }, at) => {
    checkIp(ip, at.to("ip"));
    at.each("hostnames", hostnames, (name, at) => at.matches(name, subdomain));
  });
  return containers;
}

export function prepareTemplate(template: V1PodTemplateSpec, at: Field): void {
  preparePodSpec(template.spec!, at.to("spec"));
}

export function checkTemplate({ metadata, spec }: V1PodTemplateSpec, at: Field, volumes?: [V1Volume, Field][]): void {
  const [{ labels, annotations } = {}, metadataAt, specAt] = [metadata, at.unnamed("metadata"), at.to("spec")];
  checkLabelMap(labels, metadataAt.to("labels"));
  checkAnnotationMap(annotations, metadataAt.to("annotations"));
  const containers = checkPodSpec(spec!, specAt, volumes);
  if (annotations) checkPodAnnotations(annotations, metadataAt.to("annotations"), spec!, specAt, containers);
  if (spec!.ephemeralContainers) specAt.to("ephemeralContainers").forbidden("ephemeral containers not allowed in pod template");
  for (const [{ image }, at] of containers)
    if (image && image.trim() !== image)
      at.to("image").warn("Remove the space around the image. The template is accepted, but its pods are refused.");
}
