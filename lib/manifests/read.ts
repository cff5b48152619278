import { isJsonObject, type Json, type Path } from "@/lib/model/resource";
import { findNode, type FoundNode } from "./read-nodes";
import { YamlProblem } from "./read-problems";
import { typingHintFor } from "./read-scalars";
import { readSimple, simpleFinder } from "./read-simple";
import { SourceText, type Chunk, type TextLocation, type TextProblem } from "./read-source";
import { checkCharacters, hasMoreSeparators, hasMoreTokens, parseChunk } from "./read-syntax";
import { ValueReader } from "./read-values";

export type { TextLocation, TextProblem };

export interface Manifest {
  /** Plain JSON, as Kubernetes reads the YAML. Not always an object: a JSON patch is a list. */
  value: Json;
  /** Locates a scalar value, or the key of any other value. For a path that is absent, it locates the nearest key above it. */
  locate(path: Path, part?: "value" | "key"): TextLocation;
  /** Explains a type error at this path when quotes decided the type, as in `name: no` or `port: "80"`. */
  typingHint(path: Path): string | undefined;
}

export interface Manifests {
  /** Empty documents and those with an error are left out. The items of a List count as documents. */
  documents: Manifest[];
  errors: TextProblem[];
  warnings: TextProblem[];
}

export const maxTextBytes = 32 * 1024 * 1024;
/** The API server takes 3 MiB of JSON. YAML's indentation adds to that. */
const maxDocumentBytes = 4 * 1024 * 1024;
/** This is well above what the largest CRDs have. A List may have three times as many. */
const maxTokens = 1_000_000;
const maxDocuments = 100_000;
const maxErrors = 100;

export const tooLargeMessage = "This is larger than 32 MiB, which is the most that Slipway reads. Split it into several files.";

export function unreadableFile(message: string): Manifests {
  return { documents: [], errors: [{ message, line: 1, column: 1, start: 0, end: 0 }], warnings: [] };
}

export interface ReadOptions {
  /** For text of which only the values are kept: warns where their spelling is lost, as with `1.10` and `no`. */
  warnOfSpelling?: boolean;
}

/** Reads YAML or JSON with any number of documents. Bad input is reported in `errors`, and never throws. */
export function readManifests(text: string, { warnOfSpelling = false }: ReadOptions = {}): Manifests {
  if (text.length > maxTextBytes) return unreadableFile(tooLargeMessage);
  const source = new SourceText(text);
  const chunks = source.chunks(maxDocuments);
  if (!chunks)
    return unreadableFile("This holds more than 100,000 documents, which is the most that Slipway reads. Split it into several files.");
  const result: Manifests = { documents: [], errors: [], warnings: [] };
  const reader = new ValueReader(text.length, warnOfSpelling);
  for (const chunk of chunks) {
    const problemOf = ({ message, code, start, end }: YamlProblem): TextProblem => ({ message, code, ...source.locate(chunk, start, end) });
    try {
      checkSize(chunk);
      checkCharacters(chunk.text);
      const simple = warnOfSpelling ? undefined : readSimple(chunk.text);
      if (simple !== undefined) {
        collect(
          simple,
          [],
          manifestMaker(source, chunk, () => simpleFinder(chunk.text) ?? fullFinder(chunk, 0)),
          result.documents,
        );
        continue;
      }
      for (const [index, document] of parseChunk(chunk.text).entries()) {
        const { value, warnings } = reader.read(document);
        for (const warning of warnings) result.warnings.push(problemOf(warning));
        if (value !== null)
          collect(
            value,
            [],
            manifestMaker(source, chunk, () => fullFinder(chunk, index)),
            result.documents,
          );
      }
    } catch (error) {
      if (!(error instanceof YamlProblem)) throw error;
      result.errors.push(problemOf(error));
      if (result.errors.length === maxErrors || reader.exhausted) break;
    }
  }
  return result;
}

function checkSize({ text }: Chunk): void {
  if (text.length <= maxTokens) return;
  const isList = /^[ \t]{0,4}"?kind"?: *"?\w*List\b|^\{.{0,200}"items": ?\[/m.test(text);
  if (!isList && text.length > maxDocumentBytes)
    throw new YamlProblem("This document is larger than 4 MiB, and Kubernetes takes 3 MiB at most. Move the bulk out of it.", 0, 0);
  if ((isList && hasMoreSeparators(text, maxTokens)) || hasMoreTokens(text, maxTokens * (isList ? 3 : 1)))
    throw new YamlProblem(
      "This document is too large: it has more values and nesting than Slipway reads in one. Split it into several.",
      0,
      0,
    );
}

type MakeManifest = (value: Json, prefix: Path) => Manifest;
type Find = (path: Path) => FoundNode;

function fullFinder({ text }: Chunk, index: number): Find {
  const document = parseChunk(text)[index]!;
  return (path) => findNode(document, path);
}

/** A syntax tree is many times the size of its value, so it is not kept. A chunk is parsed again if a location in it is asked for. */
function manifestMaker(source: SourceText, chunk: Chunk, makeFinder: () => Find): MakeManifest {
  let finder: Find | undefined;
  const find: Find = (path) => (finder ??= makeFinder())(path);
  return (value, prefix) => ({
    value,
    locate(path, part = "value") {
      const found = find([...prefix, ...path]);
      const [start, end] = part === "value" && found.scalar?.source ? found.scalar.range : found.keyRange;
      return source.locate(chunk, start, end);
    },
    typingHint(path) {
      const { scalar } = find([...prefix, ...path]);
      return scalar && typingHintFor(scalar);
    },
  });
}

function collect(value: Json, prefix: Path, make: MakeManifest, documents: Manifest[]): void {
  // A custom kind may end in "List" too, but then it has a name.
  const isList =
    isJsonObject(value) &&
    typeof value.kind === "string" &&
    value.kind.endsWith("List") &&
    !(isJsonObject(value.metadata) && value.metadata.name);
  if (!isList || !(Array.isArray(value.items) || value.items === null)) return void documents.push(make(value, prefix));
  // The items of a typed list, such as a ServiceList, may leave their own type out.
  const implied = value.kind === "List" ? undefined : { apiVersion: value.apiVersion, kind: String(value.kind).slice(0, -"List".length) };
  for (const [index, item] of (value.items ?? []).entries()) {
    collect(implied && isJsonObject(item) ? { ...implied, ...item } : item, [...prefix, "items", index], make, documents);
  }
}
