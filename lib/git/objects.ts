import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { LRUCache } from "lru-cache";
import { PortalError } from "@/lib/model/errors";
import { directoryMode, Tree, type Listing, type ObjectStore } from "./tree";

const idleMs = 10_000;
const answerTimeoutMs = 60_000;
const mostObjectBytes = 32 * 1024 * 1024;

interface GitObject {
  id: string;
  content: Buffer;
}

/** One `git cat-file` process, which answers in the order that it is asked. */
class BatchReader {
  closed = false;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: { resolve(found?: GitObject): void; reject(error: Error): void }[] = [];
  private readonly timer = setInterval(() => this.check(), idleMs).unref();
  private activeAt = Date.now();
  private chunks: Buffer[] = [];
  /** The object whose bytes are arriving. */
  private current?: { id: string; size: number; remaining: number };

  constructor(gitDir: string) {
    this.child = spawn("git", ["-C", gitDir, "cat-file", "--batch"]);
    let complaint = "";
    this.child.stderr.on("data", (chunk) => (complaint = String(chunk).trim()));
    this.child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    this.child.stdin.on("error", () => {});
    this.child.on("error", (error) => this.close(error.message)).on("close", () => this.close(complaint));
    [this.child.stdin, this.child.stderr].forEach((pipe) => (pipe as Socket).unref());
  }

  ask(name: string): Promise<GitObject | undefined> {
    if (this.waiting.length === 0) this.hold("ref");
    if (!this.child.stdin.writableCorked) {
      this.child.stdin.cork();
      process.nextTick(() => this.child.stdin.uncork());
    }
    this.child.stdin.write(`${name}\n`);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  /** Lets the questions already asked be answered, and takes no more. */
  retire(): void {
    this.closed = true;
    this.child.stdin.end();
  }

  /** An idle reader must not keep a command from exiting. */
  private hold(how: "ref" | "unref"): void {
    this.activeAt = Date.now();
    this.child[how]();
    (this.child.stdout as Socket)[how]();
  }

  private check(): void {
    if (Date.now() - this.activeAt >= (this.waiting.length > 0 ? answerTimeoutMs : idleMs)) this.close("git did not answer");
  }

  private close(why: string): void {
    this.closed = true;
    clearInterval(this.timer);
    this.child.kill();
    for (const { reject } of this.waiting.splice(0))
      reject(new PortalError("unavailable", { message: `The repository cannot be read: ${why}.` }));
  }

  private receive(chunk: Buffer): void {
    this.activeAt = Date.now();
    for (let rest = chunk; rest.length > 0;) rest = this.current ? this.takeContent(rest, this.current) : this.takeHeader(rest);
    if (this.waiting.length === 0) this.hold("unref");
  }

  private takeHeader(chunk: Buffer): Buffer {
    const length = chunk.indexOf("\n") + 1 || chunk.length;
    this.chunks.push(chunk.subarray(0, length));
    if (chunk[length - 1] === 0x0a) {
      const [id = "", , size] = Buffer.concat(this.chunks.splice(0)).toString().trim().split(" ");
      if (size) this.current = { id, size: Number(size), remaining: Number(size) + 1 };
      else this.waiting.shift()?.resolve();
    }
    return chunk.subarray(length);
  }

  private takeContent(chunk: Buffer, current: NonNullable<BatchReader["current"]>): Buffer {
    const length = Math.min(chunk.length, current.remaining);
    const fits = current.size <= mostObjectBytes;
    if (fits) this.chunks.push(chunk.subarray(0, length));
    current.remaining -= length;
    if (current.remaining === 0) {
      this.current = undefined;
      const asker = this.waiting.shift();
      if (fits) asker?.resolve({ id: current.id, content: Buffer.concat(this.chunks.splice(0), current.size) });
      else asker?.reject(new PortalError("refused", { message: "A file is larger than 32 MiB, which is the most that Slipway reads." }));
    }
    return chunk.subarray(length);
  }
}

function parseListing({ id, content }: GitObject): Listing {
  const listing: Listing = new Map();
  for (let at = 0; at < content.length;) {
    const [space, end] = [content.indexOf(0x20, at), content.indexOf(0, at)];
    const [mode, name] = [content.toString("latin1", at, space), content.toString("utf8", space + 1, end)];
    at = end + 1 + id.length / 2;
    // Git stores whatever names it is pushed, and these would lead out of a directory.
    if (!/^(\.{0,2}|\.git)$|[/\\]/i.test(name)) listing.set(name, { mode, id: content.toString("hex", end + 1, at) });
  }
  return listing;
}

/** The objects of a repository, read without a process per question and without touching a work tree. */
export class GitObjects implements ObjectStore {
  private reader?: BatchReader;
  private readonly listings = new LRUCache<string, Listing>({ maxSize: 80_000, sizeCalculation: (listing) => listing.size + 4 });

  constructor(private readonly gitDir: string) {}

  async treeAt(commit: string): Promise<Tree> {
    const found = /^[0-9a-f]{4,64}$/.test(commit) ? await this.find(`${commit}^{tree}`) : undefined;
    if (!found) throw new PortalError("not-found", { message: `The repository has no commit ${commit}.` });
    return new Tree(this, { mode: directoryMode, id: found.id });
  }

  async list(id: string): Promise<Listing> {
    let listing = this.listings.get(id);
    if (!listing) this.listings.set(id, (listing = parseListing({ id, content: await this.read(id) })));
    return listing;
  }

  async read(id: string): Promise<Buffer> {
    const found = await this.find(id);
    if (!found) throw new PortalError("unavailable", { message: `The repository has lost object ${id}.` });
    return found.content;
  }

  private async find(name: string, isRetry = false): Promise<GitObject | undefined> {
    if (!this.reader || this.reader.closed) this.reader = new BatchReader(this.gitDir);
    const { reader } = this;
    const found = await reader.ask(name);
    if (found || isRetry) return found;
    // A mirror that was deleted and fetched anew is invisible to a process started in the old one.
    reader.retire();
    return this.find(name, true);
  }
}
