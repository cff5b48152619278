// The API server's verdict on a native resource: decoding, then defaults, then the kind's own rules.
import type { OpenApiKindSchema } from "@/lib/model/kind-schema";
import { isJsonObject, type JsonObject, type Resource } from "@/lib/model/resource";
import { noFindings, type Findings, type Verdict } from "@/lib/model/verdict";
import { badRequest, withoutRepeats } from "../errors";
import { childPath } from "../field-path";
import { checkMetadata, generatedName, pathSegmentNaming, subdomainNaming, type ObjectMeta } from "../metadata";
import type { SchemaResult, ValidateSchema } from "../validator";
import { compileDecoder } from "./decode";
import { Field } from "./field";
import type { KindRules, Native } from "./kind-rules";
import { rulesFor } from "./kinds";
import { checkFinalizerName } from "./labels";

type Decoded = Native<object> & JsonObject;

const metadataPath = childPath(undefined, "metadata");

/** Of the kinds with no rules here, these are known to take only such names. The others get the rule that every name has to keep. */
const namedAsSubdomain =
  /^((Storage|Priority|Ingress|Runtime)Class|ResourceQuota|LimitRange|PersistentVolume|Endpoints|EndpointSlice|\w+WebhookConfiguration|ValidatingAdmissionPolicy(Binding)?)$/;

/** Argo CD, Flux and Helm delete such a resource and create it again, so what an update may not change does not bind it. */
function isRecreated({ metadata: { annotations = {}, labels = {} } }: Decoded): boolean {
  return (
    "argocd.argoproj.io/hook" in annotations ||
    "helm.sh/hook" in annotations ||
    /\bForce=true\b/.test(annotations["argocd.argoproj.io/sync-options"] ?? "") ||
    [annotations, labels].some((marks) => /^enabled$/i.test(marks["kustomize.toolkit.fluxcd.io/force"] ?? ""))
  );
}

function checkOwnMetadata(findings: Findings, object: Decoded, kind: OpenApiKindSchema, naming = subdomainNaming): void {
  const metadata = object.metadata as ObjectMeta;
  if (!kind.namespaced) delete metadata.namespace;
  delete metadata.generation;
  if (!metadata.name && metadata.generateName) metadata.name = generatedName(metadata.generateName);
  checkMetadata(findings.errors, metadataPath, metadata, naming);
}

function applyRules(findings: Findings, kind: OpenApiKindSchema, rules: KindRules<object>, object: Decoded, old?: Decoded): void {
  const at = new Field(findings);
  checkOwnMetadata(findings, object, kind, rules.naming);
  object.metadata.name ??= "";
  // A PodDisruptionBudget gets only the checks of metadata that custom resources get.
  if (kind.group !== "policy") at.to("metadata").each("finalizers", object.metadata.finalizers, checkFinalizerName);
  rules.prepare?.(object, at, old);
  rules.check?.(object, at, old);
}

/** Whether Slipway has the kind's own rules, and not only its structure. */
export function hasRules({ openApi }: OpenApiKindSchema): boolean {
  return rulesFor(openApi.definitionName) !== undefined;
}

export function compileNativeValidator(kind: OpenApiKindSchema): ValidateSchema {
  const decode = compileDecoder(kind.openApi);
  const rules = rulesFor(kind.openApi.definitionName);

  /** The existing resource with its defaults, and whether the API server would have accepted it. */
  function readPrevious(previous: unknown, rules: KindRules<object>): { old?: Decoded; isSound?: boolean } {
    const decoded = isJsonObject(previous) ? decode(previous) : undefined;
    if (!decoded || decoded.malformed.length > 0) return {};
    const [old, findings] = [decoded.object as Decoded, noFindings()];
    applyRules(findings, kind, rules, old);
    // A uid shows that it came from a cluster.
    return { old, isSound: findings.errors.length === 0 || old.metadata.uid !== undefined };
  }

  function withRules(verdict: Verdict, rules: KindRules<object>, object: Decoded, previous: unknown): SchemaResult {
    const { old, isSound } = readPrevious(previous, rules);
    const updated = isRecreated(object) ? undefined : old;
    applyRules(verdict, kind, rules, object, updated);
    if (updated && rules.checkChange) {
      const findings = isSound ? verdict : noFindings();
      rules.checkChange(object, new Field(findings), updated);
      const why = "This cannot change, but the earlier version is invalid, so the cluster may never have stored it.";
      if (!isSound) for (const { field } of findings.errors) verdict.unchecked.push({ field, rule: `Immutable ${field}`, why });
    }
    const request = { resource: object as Resource, previous: old as Resource | undefined, lacksDefaults: rules.lacksDefaults ?? false };
    return { verdict: { ...verdict, errors: withoutRepeats(verdict.errors), object: request.resource }, request };
  }

  return (resource, previous) => {
    const verdict: Verdict = { ...noFindings(), object: resource as Resource };
    if (!isJsonObject(resource)) {
      verdict.errors.push(badRequest(undefined, "the resource is not an object", "A resource needs apiVersion, kind and metadata."));
      return { verdict };
    }
    const { object, malformed, unknownFields, approximate } = decode(resource);
    verdict.errors = [...malformed, ...unknownFields, ...(rules ? [] : approximate)];
    if (malformed.length > 0) return { verdict };
    object.metadata ??= {};
    if (rules) return withRules(verdict, rules, object as Decoded, previous);
    checkOwnMetadata(verdict, object as Decoded, kind, namedAsSubdomain.test(kind.kind) ? subdomainNaming : pathSegmentNaming);
    return { verdict, request: { resource: verdict.object, previous: previous as Resource | undefined, lacksDefaults: true } };
  };
}
