// What a CRD is called: its metadata, group, scope and names.
import { lowerCase } from "@/lib/cel/go/print";
import { parseRequestUri } from "@/lib/cel/go/url";
import { dns1035Label, dnsSubdomain, type NameRule } from "@/lib/cel/names";
import type { FieldError } from "@/lib/model/verdict";
import { invalid, required, unsupported } from "../errors";
import { childPath, toFieldPath, type FieldPath } from "../field-path";
import { checkMetadata, pathSegmentNaming, subdomainNaming } from "../metadata";
import { plainEnum, plainNames } from "../plain-messages";
import type { CrdError, DecodedCrd, DecodedSpec } from "./contract";

const scopes = ["Cluster", "Namespaced"];
const approvalKey = "api-approved.kubernetes.io";
const inSpec = (...steps: string[]): FieldPath => toFieldPath(["spec", ...steps]);

function nameErrors(at: FieldPath, name: string, rule: NameRule, plain: string, preface = ""): FieldError[] {
  const problems = rule(name);
  if (problems.length === 0) return [];
  const mend = problems[0]!.maxLength ? `Must be ${problems[0]!.maxLength} characters or fewer.` : plain;
  return [invalid(at, name, preface + problems.map(({ message }) => message).join(","), mend)];
}

export function labelErrors(at: FieldPath, name: string): FieldError[] {
  return nameErrors(at, name, dns1035Label, plainNames.letterFirstLabel);
}

function kindErrors(at: FieldPath, kind: string): FieldError[] {
  const plain = "Use only letters, digits and hyphens, start with a letter, and end with a letter or digit.";
  return nameErrors(at, kind, (name) => dns1035Label(lowerCase(name)), plain, "may have mixed case, but should otherwise match: ");
}

function groupErrors({ group }: DecodedSpec): FieldError[] {
  if (!group) return [required(inSpec("group"))];
  const errors = nameErrors(inSpec("group"), group, dnsSubdomain, plainNames.subdomain);
  if (errors.length > 0 || group.includes(".")) return errors;
  return [invalid(inSpec("group"), group, "should be a domain with at least one dot", `Must be a domain, such as "${group}.example.com".`)];
}

function namesErrors({ names = {} }: DecodedSpec): FieldError[] {
  const { plural, kind, singular, listKind } = names;
  const at = (key: string): FieldPath => inSpec("names", key);
  const errors = [...(plural ? labelErrors(at("plural"), plural) : [required(at("plural"))])];
  errors.push(...(kind ? kindErrors(at("kind"), kind) : [required(at("kind"))]));
  if (singular) errors.push(...labelErrors(at("singular"), singular));
  if (listKind && listKind === kind) {
    errors.push(invalid(at("listKind"), listKind, "kind and listKind may not be the same", `Use "${kind}List", or remove listKind.`));
  } else if (listKind) errors.push(...kindErrors(at("listKind"), listKind));
  else if (kind && kind.length > 59) errors.push(...kindErrors(at("listKind"), `${kind}List`));
  for (const key of ["shortNames", "categories"] as const) {
    names[key]?.forEach((name, index) => errors.push(...labelErrors(childPath(at(key), index), name)));
  }
  return errors;
}

function isApproval(text: string): boolean {
  try {
    return text.startsWith("unapproved") || Boolean(parseRequestUri(text).host && parseRequestUri(text).scheme);
  } catch {
    return false;
  }
}

function approvalErrors({ metadata, spec }: DecodedCrd): CrdError[] {
  const approval = metadata.annotations?.[approvalKey];
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group ?? "") || (approval && isApproval(approval))) return [];
  const at = childPath(toFieldPath(["metadata", "annotations"]), approvalKey, true);
  const [demand, see] = [
    `protected groups must have approval annotation "${approvalKey}"`,
    "see https://github.com/kubernetes/enhancements/pull/1111",
  ];
  const plain = `This group belongs to the Kubernetes project. Use your own domain, or set the annotation ${approvalKey} to the URL of the approval.`;
  if (!approval) return [{ ...required(at, `${demand}, ${see}`, plain), waiver: "missing approval" }];
  const detail = `${demand} with either a URL or a reason starting with "unapproved", ${see}`;
  return [{ ...invalid(at, approval, detail, plain), waiver: "invalid approval" }];
}

/** The server does not check the name again in an update. */
export function identityErrors(crd: DecodedCrd, isUpdate: boolean): CrdError[] {
  const { metadata, spec } = crd;
  const errors: FieldError[] = [];
  // A CRD has no namespace, so the server drops one.
  checkMetadata(errors, toFieldPath(["metadata"]), { ...metadata, namespace: undefined }, isUpdate ? pathSegmentNaming : subdomainNaming);
  const wanted = `${spec.names?.plural ?? ""}.${spec.group ?? ""}`;
  if (!isUpdate && metadata.name && metadata.name !== wanted) {
    const plain = `Must be the plural, a dot and the group: "${wanted}".`;
    errors.push(invalid(toFieldPath(["metadata", "name"]), metadata.name, 'must be spec.names.plural+"."+spec.group', plain));
  }
  if (!spec.scope) errors.push(required(inSpec("scope"), undefined, 'Set scope to "Namespaced" or "Cluster".'));
  else if (!scopes.includes(spec.scope)) errors.push(unsupported(inSpec("scope"), spec.scope, scopes, plainEnum(spec.scope, scopes)));
  return [...errors, ...groupErrors(spec), ...namesErrors(spec), ...approvalErrors(crd)];
}
