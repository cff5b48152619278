import type { z } from "zod";
import { describeIssues } from "@/lib/config/check";
import { explain, isPortalError, PortalError } from "@/lib/model/errors";
import { formatPath, type Path } from "@/lib/model/resource";

/** This is above the 1.5 MiB that etcd stores for one object. */
export const maxBodyBytes = 2 * 2 ** 20;
export const maxNesting = 100;

export function bodyTooLarge(): PortalError {
  const message = `The request's body is larger than ${maxBodyBytes / 2 ** 20} MiB.`;
  return new PortalError("too-large", { message, remedy: "Kubernetes stores no resource that large: keep bulky data outside it." });
}

export async function readBytes(request: Request): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const collect = new WritableStream<Uint8Array>({
    write(chunk) {
      if ((size += chunk.length) > maxBodyBytes) throw bodyTooLarge();
      chunks.push(chunk);
    },
  });
  // Cancelling would cut the connection before the refusal is sent.
  await request.body?.pipeTo(collect, { preventCancel: true });
  return Buffer.concat(chunks);
}

async function readJson(request: Request): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await readBytes(request)));
  } catch (cause) {
    if (isPortalError(cause)) throw cause;
    throw new PortalError("bad-request", { message: `The request's body is not JSON in UTF-8: ${explain(cause)}.`, cause });
  }
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(levels - 1, inner));
}

export async function parseBody<Output>(request: Request, schema: z.ZodType<Output>): Promise<Output> {
  const body = await readJson(request);
  if (nestsDeeperThan(maxNesting, body)) {
    throw new PortalError("too-large", { message: `The request's body is nested more than ${maxNesting} levels deep.` });
  }
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const errors = result.error.issues.map(({ path, message }) => {
    return { field: formatPath(path as Path), reason: "FieldValueInvalid", message, path: path as Path, plain: message };
  });
  throw new PortalError("invalid", { message: `${describeIssues(result.error)}.`, errors });
}

/** A blank parameter counts as absent. */
export function parseQuery<Output>(request: Request, schema: z.ZodType<Output>): Output {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value.trim() !== "");
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  throw new PortalError("bad-request", { message: `${describeIssues(result.error)}.` });
}
