import type { V1HTTPIngressPath, V1Ingress, V1IngressBackend, V1IngressRule } from "@kubernetes/client-node";
import { nameRule } from "@/lib/cel/names";
import { parseIp } from "../addresses";
import type { Field, TextRule } from "../field";
import type { KindRules } from "../kind-rules";
import { letterFirstLabel, pathSegment, portName, subdomain } from "../text-rules";
import { checkPortNumber } from "../values";

const part = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const wildcardHost: TextRule = {
  problems: nameRule(
    253,
    `\\*\\.${part}(\\.${part})*`,
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    ["*.example.com"],
  ),
  plain: 'A wildcard stands for the whole first part of a host name, as in "*.example.com".',
};
const plainHost: TextRule = {
  ...subdomain,
  plain: 'Must be a lowercase host name such as "shop.example.com", with no scheme, port or path.',
};
const classAnnotation = "kubernetes.io/ingress.class";

function checkHost(host: string | undefined, at: Field): void {
  at.matches(host, host?.includes("*") ? wildcardHost : plainHost);
}

function checkBackend({ resource, service }: V1IngressBackend, at: Field): void {
  if (resource && service) return at.invalid("", "cannot set both resource and service backends");
  if (resource) {
    at.to("resource", "apiGroup").matches(resource.apiGroup, subdomain);
    for (const key of ["kind", "name"] as const)
      if (at.to("resource", key).needs(resource[key])) at.to("resource", key).matches(resource[key], pathSegment);
    return;
  }
  if (!service) return at.invalid("", "resource or service backend is required", "Name the service that gets the traffic.");
  const [nameAt, portAt, { name, number } = {}] = [at.to("service", "name"), at.to("service", "port"), service.port];
  if (nameAt.needs(service.name)) nameAt.matches(service.name, letterFirstLabel);
  if (name && number)
    at.unnamed("service", "port").invalid("", "cannot set both port name & port number", "Give the port's name or its number, not both.");
  else if (name) portAt.to("name").matches(name, portName);
  else if (number) checkPortNumber(number, portAt.to("number"));
  else at.unnamed("service", "port").required("port name or number is required", "Give the port's name or its number.");
}

function checkPath({ path = "", pathType, backend }: V1HTTPIngressPath, at: Field): void {
  if (pathType === undefined) return at.to("pathType").required("pathType must be specified", 'Give the pathType, such as "Prefix".');
  at.to("pathType").oneOf(pathType, ["Exact", "ImplementationSpecific", "Prefix"]);
  const [isLiteral, pathAt] = [pathType === "Exact" || pathType === "Prefix", at.to("path")];
  if ((isLiteral || (path && pathType === "ImplementationSpecific")) && !path.startsWith("/"))
    pathAt.invalid(path, "must be an absolute path", 'Must start with "/".');
  if (isLiteral) {
    for (const sequence of ["//", "/./", "/../", "%2f", "%2F"])
      if (path.includes(sequence)) pathAt.invalid(path, `must not contain '${sequence}'`);
    for (const ending of ["/..", "/."]) if (path.endsWith(ending)) pathAt.invalid(path, `cannot end with '${ending}'`);
  }
  checkBackend(backend, at.to("backend"));
}

function checkRule({ host, http }: V1IngressRule, at: Field): void {
  if (host && parseIp(host)) at.to("host").invalid(host, "must be a DNS name, not an IP address");
  checkHost(host, at.to("host"));
  if (http && at.to("http", "paths").needs(http.paths)) at.to("http").each("paths", http.paths, checkPath);
}

export const ingress: KindRules<V1Ingress> = {
  check({ metadata, spec }, root, old) {
    const [at, { defaultBackend, rules, tls, ingressClassName }] = [root.to("spec"), spec];
    if (!defaultBackend && !rules) at.invalid(rules, "either `defaultBackend` or `rules` must be specified");
    if (defaultBackend) checkBackend(defaultBackend, at.to("defaultBackend"));
    at.each("rules", rules, checkRule);
    at.each("tls", tls, ({ hosts, secretName }, at) => {
      at.each("hosts", hosts, checkHost);
      at.to("secretName").matches(secretName, subdomain);
    });
    at.to("ingressClassName").matches(ingressClassName, subdomain);
    const annotated = metadata.annotations?.[classAnnotation];
    if (!old && annotated !== undefined && ingressClassName !== undefined && annotated !== ingressClassName)
      root
        .unnamed("metadata")
        .to("annotations", classAnnotation)
        .invalid(annotated, "must match `ingressClassName` when both are specified");
  },
};
