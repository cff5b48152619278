import { mkdirSync, mkdtempSync, realpathSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { yieldToEventLoop } from "./yield";

/**
 * A directory that lives for one build. An index writes tens of thousands of small files, for which synchronous calls, and removing
 * by a list rather than by a search, cost a fraction of the usual ways.
 */
export class Scratch {
  readonly directory: string;
  /** In the order of their making, each with how to remove it. */
  private readonly made = new Map<string, (path: string) => void>();

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true });
    this.directory = realpathSync(mkdtempSync(join(parent, "slipway-render-")));
    this.made.set(this.directory, rmdirSync);
  }

  write(path: string, content: string | Buffer): void {
    writeFileSync(this.claim(join(this.directory, path), unlinkSync), content, { flag: "wx" });
  }

  link(path: string, target: string): void {
    symlinkSync(target, this.claim(join(this.directory, path), unlinkSync));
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
  }

  private claim(path: string, remove: (path: string) => void): string {
    if (!this.made.has(dirname(path))) mkdirSync(this.claim(dirname(path), rmdirSync));
    this.made.set(path, remove);
    return path;
  }
}
