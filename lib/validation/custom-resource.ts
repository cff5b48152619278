// Validates a custom resource against its CRD, in the same order as the API server.
import { loadRegexes, type Regexes } from "@/lib/cel/regex";
import type { Crd, CrdVersion, Schema } from "@/lib/model/crd";
import { PortalError } from "@/lib/model/errors";
import { isJsonObject, type JsonObject, type Resource } from "@/lib/model/resource";
import type { FieldError, Verdict } from "@/lib/model/verdict";
import { decode, withDefaultStatus } from "./decode";
import { checkEmbeddedResources } from "./embedded-resource";
import { invalid, required, badRequest, unsupported, withoutRepeats } from "./errors";
import { childPath } from "./field-path";
import { duplicatesIn } from "./list-types";
import {
  checkDeletionFields,
  checkMetadata,
  dropRepeatedOwners,
  finalizerWarnings,
  generatedName,
  pathSegmentNaming,
  subdomainNaming,
  type ObjectMeta,
} from "./metadata";
import { plainEnum } from "./plain-messages";
import type { CheckRules } from "./rules";
import { rulesSkippedNotice } from "./rules-skipped";
import { checkScale } from "./scale";
import { allSchemas } from "./schema-tree";
import { readSchema } from "./read-schema";
import { checkStructure } from "./structure";
import type { SchemaResult, ValidateSchema } from "./validator";
import { deprecation, throughStorage } from "./versions";

interface CompiledVersion {
  definition: CrdVersion;
  schema: Schema;
  regexes: Regexes;
  checkRules?: CheckRules;
  hasEmbeddedResources: boolean;
  hasKeyedLists: boolean;
}

const metadataPath = childPath(undefined, "metadata");

/** Any of these errors switches off every CEL rule. Others, such as a pattern's or a minimum's, do not. */
const blocksRules = new Set(["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"].map((reason) => `FieldValue${reason}`));

function readCrdPart<Part>(crd: Crd, remedy: string, read: () => Part): Part {
  try {
    return read();
  } catch (cause) {
    throw new PortalError("invalid", {
      message: `Kubernetes would refuse the CRD ${crd.metadata.name}: ${(cause as Error).message}.`,
      remedy,
      cause,
    });
  }
}

function schemaOf(crd: Crd, definition: CrdVersion): Schema {
  const written = definition.schema?.openAPIV3Schema ?? { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  return readCrdPart(crd, `Correct the schema of ${definition.name}.`, () => readSchema(written));
}

async function compileVersion(crd: Crd, definition: CrdVersion): Promise<CompiledVersion> {
  const schema = schemaOf(crd, definition);
  const nodes = allSchemas(schema);
  const patterns = [...new Set(nodes.flatMap(({ pattern }) => pattern || []))];
  const regexes = await loadRegexes(patterns);
  readCrdPart(crd, "Write the pattern in RE2 syntax, which has no lookaround or backreferences.", () => patterns.map(regexes.tester));
  const hasRules = nodes.some((node) => node["x-kubernetes-validations"]?.length);
  return {
    definition,
    schema,
    regexes,
    checkRules: hasRules ? await (await import("./rules")).compileRules(schema) : undefined,
    hasEmbeddedResources: nodes.some((node) => node["x-kubernetes-embedded-resource"]),
    hasKeyedLists: nodes.some((node) => (node["x-kubernetes-list-type"] ?? "atomic") !== "atomic"),
  };
}

/** The API server sets or drops these parts of an object before it validates. This modifies the object. */
function prepareForValidation(object: JsonObject, old: JsonObject | undefined, crd: Crd, { definition }: CompiledVersion): ObjectMeta {
  const metadata = (object.metadata ??= {}) as ObjectMeta;
  if (crd.spec.scope === "Cluster") delete metadata.namespace;
  if (metadata.generation !== undefined && metadata.generation < 0) delete metadata.generation;
  if (!metadata.name && metadata.generateName) metadata.name = generatedName(metadata.generateName);
  if (definition.subresources?.status) {
    if (old?.status !== undefined) object.status = old.status;
    else if (object.status !== undefined) delete object.status;
  }
  return metadata;
}

function checkObject(verdict: Verdict, object: JsonObject, old: JsonObject | undefined, version: CompiledVersion): void {
  const { errors } = verdict;
  const { schema, definition, regexes, checkRules } = version;
  checkMetadata(errors, metadataPath, object.metadata as ObjectMeta, old ? pathSegmentNaming : subdomainNaming);
  if (old) checkDeletionFields(errors, metadataPath, object.metadata as ObjectMeta, (old.metadata ?? {}) as ObjectMeta);
  checkStructure(errors, object, old, schema, regexes);
  checkScale(errors, object, definition);
  if (version.hasEmbeddedResources) checkEmbeddedResources(errors, object, schema);
  // One duplicate anywhere in the old object excuses every duplicate in the new one.
  if (version.hasKeyedLists && !(old && duplicatesIn(old, schema).length > 0)) {
    for (const duplicate of duplicatesIn(object, schema)) errors.push(duplicate);
  }
  if (!checkRules) return;
  if (errors.some(({ reason }) => blocksRules.has(reason))) errors.push(rulesSkippedNotice());
  else checkRules(verdict, object, old);
}

function refusal(resource: unknown, errors: FieldError[]): SchemaResult {
  return { verdict: { errors, warnings: [], unchecked: [], object: resource as Resource } };
}

function wrongTypeMeta({ apiVersion, kind }: JsonObject, crd: Crd, served: string[]): FieldError {
  const wanted = crd.spec.names.kind;
  const [kindPath, versionPath] = [childPath(undefined, "kind"), childPath(undefined, "apiVersion")];
  if (typeof kind !== "string" || !kind) return required(kindPath);
  if (kind !== wanted) return invalid(kindPath, kind, `must be ${wanted}`, plainEnum(kind, [wanted]));
  if (typeof apiVersion !== "string" || !apiVersion) return required(versionPath);
  return unsupported(versionPath, apiVersion, served, served.length ? plainEnum(apiVersion, served) : `No version of ${wanted} is served.`);
}

/** The existing resource as the server reads it for an update in this version. */
function decodePrevious(
  previous: JsonObject,
  apiVersion: string,
  versions: Map<string, CompiledVersion>,
  storage: Schema | undefined,
): JsonObject {
  const { schema } = versions.get(apiVersion)!;
  const writer = storage ? (versions.get(previous.apiVersion as string)?.schema ?? storage) : schema;
  const written = { ...decode(previous, writer).object, apiVersion };
  return !storage || (writer === storage && schema === storage) ? written : throughStorage(written, storage, schema);
}

/** Undefined when a conversion webhook is used, because what it stores cannot be known. */
function storageSchemaOf(crd: Crd, versions: Map<string, CompiledVersion>): Schema | undefined {
  const definition = crd.spec.versions.find(({ storage }) => storage);
  if (!definition || crd.spec.conversion?.strategy === "Webhook") return undefined;
  return [...versions.values()].find((version) => version.definition === definition)?.schema ?? schemaOf(crd, definition);
}

export async function compileCrdValidator(crd: Crd): Promise<ValidateSchema> {
  const versions = new Map<string, CompiledVersion>();
  for (const definition of crd.spec.versions.filter(({ served }) => served)) {
    versions.set([crd.spec.group, definition.name].filter(Boolean).join("/"), await compileVersion(crd, definition));
  }
  const storage = storageSchemaOf(crd, versions);

  return (resource, previous) => {
    if (!isJsonObject(resource)) {
      return refusal(resource, [badRequest(undefined, "the resource is not an object", "A resource needs apiVersion, kind and metadata.")]);
    }
    const apiVersion = resource.apiVersion as string;
    const version = versions.get(apiVersion);
    if (!version || resource.kind !== crd.spec.names.kind) return refusal(resource, [wrongTypeMeta(resource, crd, [...versions.keys()])]);

    const { object, unknownFields, malformed } = decode(resource, version.schema);
    if (malformed.length > 0) return refusal(resource, [...malformed, ...unknownFields]);
    const old = isJsonObject(previous) ? decodePrevious(previous, apiVersion, versions, storage) : undefined;
    const metadata = prepareForValidation(object, old, crd, version);

    const warnings = [
      ...dropRepeatedOwners(metadataPath, metadata),
      ...finalizerWarnings(metadataPath, metadata, old?.metadata as ObjectMeta),
    ];
    if (version.definition.deprecated) warnings.push(deprecation(crd, version.definition));
    const isConverted = storage && storage !== version.schema;
    const stored = isConverted ? throughStorage(object, storage, version.schema) : withDefaultStatus(object, version.schema);
    const verdict: Verdict = { errors: unknownFields, warnings, unchecked: [], object: stored as Resource };
    if (isJsonObject(previous) && previous.apiVersion !== apiVersion && crd.spec.conversion?.strategy === "Webhook") {
      const why = "The existing resource is in another version, which only the cluster's webhook can convert. It is compared as it is.";
      verdict.unchecked.push({ field: "apiVersion", rule: "conversion", why });
    }
    checkObject(verdict, object, old, version);
    verdict.errors = withoutRepeats(verdict.errors);
    return { verdict, request: { resource: object as Resource, previous: old as Resource | undefined } };
  };
}
