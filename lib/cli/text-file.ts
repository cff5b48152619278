import { createReadStream, readFileSync, statSync } from "node:fs";
import { misconfigured } from "@/lib/config/check";
import { maxTextBytes, tooLargeMessage } from "@/lib/manifests/read";

export const standardInput = "-";

/** `refusal` says why the file cannot be read, and how to fix that. */
type FileText = { text: string; refusal?: undefined } | { text?: undefined; refusal: string };

const utf8 = new TextDecoder("utf-8", { fatal: true });

export interface TextOptions {
  /** kubectl reads UTF-16 that starts with a byte order mark, as Windows PowerShell writes it. */
  readsUtf16?: boolean;
}

const utf16ByMark = new Map([
  [0xfffe, "utf-16le"],
  [0xfeff, "utf-16be"],
]);

function decodeText(bytes: Buffer, { readsUtf16 }: TextOptions): FileText {
  const utf16 = readsUtf16 && bytes.length > 1 && utf16ByMark.get(bytes.readUInt16BE());
  try {
    return { text: (utf16 ? new TextDecoder(utf16, { fatal: true }) : utf8).decode(bytes) };
  } catch {
    return { refusal: "This file is not UTF-8 text; it may be UTF-16, Latin-1 or binary. Save it as UTF-8." };
  }
}

/** A pipe's size is not known in advance and it may never end, so the limit is checked while reading. */
async function readStream(stream: AsyncIterable<Buffer>, options: TextOptions): Promise<FileText> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxTextBytes) return { refusal: tooLargeMessage };
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks), options);
}

export function cannotRead(path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") return misconfigured(`${path} does not exist.`, "Check the path.");
  return misconfigured(`${path} cannot be read (${code ?? message}).`, "Check that it is a file that you may read.");
}

export async function readTextFile(path: string, options: TextOptions = {}): Promise<FileText> {
  try {
    if (path === standardInput) return await readStream(process.stdin, options);
    const stats = statSync(path);
    if (!stats.isFile()) return await readStream(createReadStream(path), options);
    return stats.size > maxTextBytes ? { refusal: tooLargeMessage } : decodeText(readFileSync(path), options);
  } catch (error) {
    throw cannotRead(path, error);
  }
}
