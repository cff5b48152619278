// A CRD as the API server holds it after decoding, and what the checks in this folder report.
import type { CrdVersion, Schema } from "@/lib/model/crd";
import type { FieldError, Verdict } from "@/lib/model/verdict";
import type { ObjectMeta } from "../metadata";

export interface WebhookClient {
  url?: string;
  caBundle?: string;
  service?: { name?: string; namespace?: string; path?: string; port?: number };
}

export interface Conversion {
  strategy?: string;
  webhook?: { clientConfig?: WebhookClient; conversionReviewVersions?: string[] };
}

export interface DecodedVersion extends Partial<Omit<CrdVersion, "subresources" | "additionalPrinterColumns">> {
  subresources?: { status?: object; scale?: Partial<Record<"specReplicasPath" | "statusReplicasPath" | "labelSelectorPath", string>> };
  additionalPrinterColumns?: Partial<Record<"name" | "type" | "format" | "jsonPath", string>>[];
  selectableFields?: { jsonPath?: string }[];
}

export interface DecodedSpec {
  group?: string;
  scope?: string;
  names?: Partial<Record<"kind" | "listKind" | "plural" | "singular", string> & Record<"shortNames" | "categories", string[]>>;
  versions?: DecodedVersion[];
  conversion?: Conversion;
  preserveUnknownFields?: boolean;
}

/** Every value has the right type. What Go cannot tell from absent, such as null, "" and false, is left out. */
export interface DecodedCrd {
  metadata: ObjectMeta;
  spec: DecodedSpec;
}

/** A schema with the keywords that decode but that no CRD may use. */
export type WrittenSchema = Schema & Record<string, unknown>;

export interface CrdError extends FieldError {
  /** Names a rule that the API server waives for an update if the existing CRD breaks it too. */
  waiver?: string;
}

export interface CrdVerdict extends Omit<Verdict, "object"> {
  errors: CrdError[];
}
