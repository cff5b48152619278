import { AsyncLocalStorage } from "node:async_hooks";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { isNotInstalled, runProgram, type ProgramOptions, type ProgramResult } from "@/lib/git/program";
import { PortalError } from "@/lib/model/errors";
import { isInGroups, type Built, type Groups } from "./renderer";
import { valuesIn } from "./workspace";
import { yieldToEventLoop } from "./yield";

const mostComplaintLength = 400;
/** There is one more than cores, so that they are kept busy while this process reads and parses. */
const limit = pLimit(Math.min(availableParallelism(), 8) + 1);

/** What each program may use while it renders a branch that anyone may have written. */
export interface ProgramBounds extends Required<Pick<ProgramOptions, "mostMemoryBytes" | "mostOutputBytes">> {
  /** Ends every program of the work. Whoever starts a program after that gets the signal's reason. */
  stopping: AbortController;
}

const bounds = new AsyncLocalStorage<ProgramBounds>();
/** Bounded programs have slots of their own, so that a submission never queues behind them. */
const boundedLimit = pLimit(2);

/** Bounds every program that the work starts, however deep in the renderers. */
export function withinBounds<Result>(given: ProgramBounds, work: () => Promise<Result>): Promise<Result> {
  return bounds.run(given, work);
}

async function runBounded(program: string, args: string[], options: ProgramOptions, path: string): Promise<ProgramResult> {
  const { stopping, ...most } = bounds.getStore()!;
  const exceeded = (what: string, bytes: number): never => {
    stopping.abort(new PortalError("too-large", { message: `Building ${path} ${what} more than ${bytes / 2 ** 20} MiB.` }));
    throw stopping.signal.reason;
  };
  const result = await boundedLimit(() =>
    runProgram(program, args, { ...options, ...most, signal: stopping.signal, isBackground: true }),
  ).catch((error: Error) =>
    error.message.endsWith("printed too much") ? exceeded("prints", most.mostOutputBytes) : Promise.reject(error),
  );
  const isOutOfMemory =
    result.exitCode !== 0 && /^(fatal error|runtime).*(out of memory|cannot allocate|pthread_create)/m.test(result.stderr);
  return isOutOfMemory ? exceeded("takes", most.mostMemoryBytes) : result;
}

/** Runs kustomize or helm on the unit at `path`. It throws `unavailable` when the program gives no answer. */
export function runRenderer(program: string, args: string[], options: ProgramOptions, path: string): Promise<ProgramResult> {
  const running = bounds.getStore() ? runBounded(program, args, options, path) : limit(() => runProgram(program, args, options));
  return running.catch((cause: unknown) => {
    const facts = isNotInstalled(cause)
      ? { message: `${path} needs ${program}, which is not installed.`, remedy: "Put it on PATH." }
      : { message: `${program} did not finish building ${path}.`, cause };
    throw new PortalError("unavailable", facts);
  });
}

/** Both programs nest one failure in another, so the cause is at the end of the message. */
export function shortened(complaint: string): string {
  const line = complaint
    .replace(/^Error: /gm, "")
    .replace(/\s+/g, " ")
    .trim();
  return line.length > mostComplaintLength ? `…${line.slice(-mostComplaintLength)}` : line;
}

/** The resources of those groups in what kustomize or helm printed. Other documents are not even parsed. */
export async function resourcesPrinted(output: string, groups: Groups, path: string): Promise<Built[]> {
  const resources: Built[] = [];
  for (const text of output.split(/^---\n/m)) {
    if (text === "" || groups?.every((group) => !(group ? text.includes(`${group}/`) : /apiVersion\W+v1\b/.test(text)))) continue;
    await yieldToEventLoop();
    for (const value of valuesIn(text, `The output of ${path}`)) if (isInGroups(groups, value)) resources.push({ built: value });
  }
  return resources;
}
