// The API server's answers, kept with the cases that they answer, so that a change to a generator does not outdate them.
import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import type { Suite } from "./compare";

interface Recording {
  kubernetes: string;
  seed: number;
  suites: Suite[];
}

const file = new URL("recorded-answers.json.br", import.meta.url);

export function readRecording(): Recording {
  return JSON.parse(brotliDecompressSync(readFileSync(file)).toString());
}

export function writeRecording(recording: Recording) {
  const suites = recording.suites.toSorted((one, other) => one.crd.metadata.name.localeCompare(other.crd.metadata.name));
  writeFileSync(file, brotliCompressSync(JSON.stringify({ ...recording, suites })));
}
