import { createHash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { onExit } from "signal-exit";
import { writingTo } from "@/lib/model/errors";
import { yieldToEventLoop } from "./yield";

const prefix = "slipway-render-";
/** A directory is named after its host and process, since portals may share a cache and commands share the temporary folder. */
const hostPrefix = `${prefix}${createHash("sha256").update(hostname()).digest("hex").slice(0, 8)}-`;
/** No build takes this long. */
const abandonedAfterMs = 6 * 3_600_000;
/** This process's directories, by name. */
const inUse = new Map<string, string>();

onExit(() => inUse.forEach((directory) => rmSync(directory, { recursive: true, force: true })));

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

function isAbandoned(parent: string, name: string): boolean {
  const pid = name.startsWith(hostPrefix) ? parseInt(name.slice(hostPrefix.length)) : undefined;
  // A container that restarts gives its process the same number again.
  if (pid === process.pid) return !inUse.has(name);
  return (pid !== undefined && !isRunning(pid)) || Date.now() - lstatSync(join(parent, name)).mtimeMs > abandonedAfterMs;
}

/** Removes the directories of processes that crashed. */
export function removeAbandonedScratch(parent: string): void {
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    try {
      if (name.startsWith(prefix) && isAbandoned(parent, name)) rmSync(join(parent, name), { recursive: true });
    } catch {
      // It belongs to another user, or another process has just removed it.
    }
  }
}

/**
 * A directory that lives for one build. An index writes tens of thousands of small files, for which synchronous calls, and removing
 * by a list rather than by a search, cost a fraction of the usual ways.
 */
export class Scratch {
  readonly directory: string;
  /** In the order of their making, each with how to remove it. */
  private readonly made = new Map<string, (path: string) => void>();

  constructor(private readonly parent: string) {
    this.directory = writingTo(parent, () => {
      mkdirSync(parent, { recursive: true });
      return realpathSync(mkdtempSync(join(parent, `${hostPrefix}${process.pid}-`)));
    });
    this.made.set(this.directory, rmdirSync);
    inUse.set(basename(this.directory), this.directory);
  }

  write(path: string, content: string | Buffer): void {
    writingTo(this.parent, () => writeFileSync(this.claim(join(this.directory, path), unlinkSync), content, { flag: "wx" }));
  }

  link(path: string, target: string): void {
    writingTo(this.parent, () => symlinkSync(target, this.claim(join(this.directory, path), unlinkSync)));
  }

  /** A program's message with paths as they are in the repository, whose copies are in folders named `repository…`. */
  withoutOwnPath(message: string): string {
    return message.replaceAll(`${this.directory}/`, "\0").replace(/\0(repository[-\d]*\/)?/g, "");
  }

  async remove(): Promise<void> {
    try {
      for (const [path, remove] of [...this.made].reverse()) {
        await yieldToEventLoop();
        remove(path);
      }
    } catch {
      // The list is wrong after a failed write, or when someone has emptied the cache.
      await rm(this.directory, { recursive: true, force: true });
    }
    inUse.delete(basename(this.directory));
  }

  private claim(path: string, remove: (path: string) => void): string {
    if (!this.made.has(dirname(path))) mkdirSync(this.claim(dirname(path), rmdirSync));
    this.made.set(path, remove);
    return path;
  }
}
