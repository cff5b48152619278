import { createReadStream, readFileSync, statSync } from "node:fs";
import { misconfigured } from "@/lib/config/check";
import { maxTextBytes, tooLargeMessage } from "@/lib/manifests/read";

export const standardInput = "-";

/** `refusal` says why the file cannot be read, and how to fix that. */
type FileText = { text: string; refusal?: undefined } | { text?: undefined; refusal: string };

const utf8 = new TextDecoder("utf-8", { fatal: true });

function decodeText(bytes: Uint8Array): FileText {
  try {
    return { text: utf8.decode(bytes) };
  } catch {
    return { refusal: "This file is not UTF-8 text; it may be UTF-16, Latin-1 or binary. Save it as UTF-8." };
  }
}

/** A pipe's size is not known in advance and it may never end, so the limit is checked while reading. */
async function readStream(stream: AsyncIterable<Buffer>): Promise<FileText> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxTextBytes) return { refusal: tooLargeMessage };
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

export function cannotRead(path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") return misconfigured(`${path} does not exist.`, "Check the path.");
  return misconfigured(`${path} cannot be read (${code ?? message}).`, "Check that it is a file that you may read.");
}

export async function readTextFile(path: string): Promise<FileText> {
  try {
    if (path === standardInput) return await readStream(process.stdin);
    const stats = statSync(path);
    if (!stats.isFile()) return await readStream(createReadStream(path));
    return stats.size > maxTextBytes ? { refusal: tooLargeMessage } : decodeText(readFileSync(path));
  } catch (error) {
    throw cannotRead(path, error);
  }
}
