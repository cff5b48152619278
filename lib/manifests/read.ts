import { isJsonObject, type Json, type Path } from "@/lib/model/resource";
import { findNode, type FoundNode } from "./read-nodes";
import { typingHintFor } from "./read-scalars";
import { readSimple, simpleFinder } from "./read-simple";
import { SourceText, type Piece, type TextLocation, type TextProblem } from "./read-source";
import { checkCharacters, hasMoreSeparators, hasMoreTokens, Mistake, parsePiece } from "./read-syntax";
import { ValueReader } from "./read-values";

export type { TextLocation, TextProblem };

export interface Manifest {
  /** Plain JSON, as Kubernetes reads the YAML. Not always an object: a JSON patch is a list. */
  value: Json;
  /** A scalar's own text, or else the key. For a path that is absent, the nearest key above it. */
  locate(path: Path, part?: "value" | "key"): TextLocation;
  /** To show beside a type error at that path, when quotes decided the type: `name: no`, `port: "80"`. */
  typingHint(path: Path): string | undefined;
}

export interface Manifests {
  /** Without empty documents and those that have an error, and with Lists unwrapped. */
  documents: Manifest[];
  errors: TextProblem[];
  warnings: TextProblem[];
}

export const maxTextBytes = 32 * 1024 * 1024;
/** The API server takes 3 MiB of JSON. YAML's indentation adds to that. */
const mostDocumentBytes = 4 * 1024 * 1024;
/** Well above what the largest CRDs have. A List may have three times this. */
const mostTokens = 1_000_000;
const mostDocuments = 100_000;
const mostErrors = 100;

export const tooLargeMessage = "This is larger than 32 MiB, which is the most that Slipway reads. Split it into several files.";

export function unreadableFile(message: string): Manifests {
  return { documents: [], errors: [{ message, line: 1, column: 1, start: 0, end: 0 }], warnings: [] };
}

/** Never throws on bad input. Reads YAML or JSON, with any number of documents. */
export function readManifests(text: string): Manifests {
  if (text.length > maxTextBytes) return unreadableFile(tooLargeMessage);
  const source = new SourceText(text);
  const pieces = source.pieces(mostDocuments);
  if (!pieces)
    return unreadableFile("This holds more than 100,000 documents, which is the most that Slipway reads. Split it into several files.");
  const result: Manifests = { documents: [], errors: [], warnings: [] };
  const reader = new ValueReader(text.length);
  for (const piece of pieces) {
    const problemOf = ({ message, code, start, end }: Mistake): TextProblem => ({ message, code, ...source.locate(piece, start, end) });
    try {
      checkSize(piece);
      checkCharacters(piece.text);
      const simple = readSimple(piece.text);
      if (simple !== undefined) {
        collect(
          simple,
          [],
          manifestMaker(source, piece, () => simpleFinder(piece.text)),
          result.documents,
        );
        continue;
      }
      for (const [index, document] of parsePiece(piece.text).entries()) {
        const { value, warnings } = reader.read(document);
        for (const warning of warnings) result.warnings.push(problemOf(warning));
        if (value !== null)
          collect(
            value,
            [],
            manifestMaker(source, piece, () => fullFinder(piece, index)),
            result.documents,
          );
      }
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      result.errors.push(problemOf(error));
      if (result.errors.length === mostErrors || reader.exhausted) break;
    }
  }
  return result;
}

function checkSize({ text }: Piece): void {
  if (text.length <= mostTokens) return;
  const isList = /^[ \t]{0,4}"?kind"?: *"?\w*List\b|^\{.{0,200}"items": ?\[/m.test(text);
  if (!isList && text.length > mostDocumentBytes)
    throw new Mistake("This document is larger than 4 MiB, and Kubernetes takes 3 MiB at most. Move the bulk out of it.", 0, 0);
  if ((isList && hasMoreSeparators(text, mostTokens)) || hasMoreTokens(text, mostTokens * (isList ? 3 : 1)))
    throw new Mistake("This document is too large: it has more values and nesting than Slipway reads in one. Split it into several.", 0, 0);
}

type MakeManifest = (value: Json, prefix: Path) => Manifest;
type Find = (path: Path) => FoundNode;

function fullFinder({ text }: Piece, index: number): Find {
  const document = parsePiece(text)[index]!;
  return (path) => findNode(document, path);
}

/** Syntax trees are many times the size of their values, so a piece is parsed again for the few that are asked for a place. */
function manifestMaker(source: SourceText, piece: Piece, makeFinder: () => Find): MakeManifest {
  let finder: Find | undefined;
  const find: Find = (path) => (finder ??= makeFinder())(path);
  return (value, prefix) => ({
    value,
    locate(path, part = "value") {
      const found = find([...prefix, ...path]);
      const [start, end] = part === "value" && found.scalar?.source ? found.scalar.range : found.keyRange;
      return source.locate(piece, start, end);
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
