// Runs `opa eval` once. It can reach neither the network nor the environment's variables, and it has a time limit.
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import capabilities from "./capabilities.json";

export interface OpaRun {
  /** By their paths. Those in a folder named `v0` are Rego v0. */
  modules: Map<string, string>;
  query: string;
  input: object;
  timeoutMs: number;
}

export type OpaResult =
  | { ended: "answered"; value: unknown; printed: string }
  | { ended: "refused"; errors: { message: string; file?: string; line?: number }[] }
  | { ended: "not-installed" | "timed-out" | "crashed" };

interface Output {
  result?: { expressions: { value: unknown }[] }[];
  errors?: { message: string; location?: { file: string; row: number } }[];
}

const maxOutputBytes = 100 * 1024 * 1024;

function resultOf(stdout: string, printed: string, folder: string): OpaResult {
  let output: Output;
  try {
    output = JSON.parse(stdout.replaceAll(`${folder}/`, "")) as Output;
  } catch {
    return { ended: "crashed" };
  }
  const errors = output.errors?.map(({ message, location }) => ({ message, file: location?.file, line: location?.row }));
  return errors ? { ended: "refused", errors } : { ended: "answered", value: output.result?.[0]?.expressions[0]?.value, printed };
}

export async function runOpa({ modules, query, input, timeoutMs }: OpaRun): Promise<OpaResult> {
  const folder = await mkdtemp(join(tmpdir(), "slipway-opa-"));
  try {
    const versions = Object.fromEntries([...modules.keys()].filter((path) => path.startsWith("v0/")).map((path) => [`/${path}`, 0]));
    const files = [
      ["capabilities.json", JSON.stringify(capabilities)],
      ["bundle/.manifest", JSON.stringify({ rego_version: 1, file_rego_versions: versions })],
      ...[...modules].map(([path, text]) => [`bundle/${path}`, text]),
    ] as [string, string][];
    for (const [path, text] of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), text);
    }
    // Its own limit ends opa if Slipway is killed first. The resources go through a pipe, since they may be Secrets.
    const args = ["eval", "--capabilities=capabilities.json", "--bundle=bundle", "--stdin-input", `--timeout=${timeoutMs + 1000}ms`, query];
    const env = { PATH: process.env.PATH } as Partial<NodeJS.ProcessEnv> as NodeJS.ProcessEnv;
    const options = { cwd: folder, env, timeout: timeoutMs, killSignal: "SIGKILL", maxBuffer: maxOutputBytes } as const;
    return await new Promise((resolve) => {
      const child = execFile("opa", args, options, (error, stdout, stderr) => {
        if (error?.code === "ENOENT") resolve({ ended: "not-installed" });
        else resolve(error?.killed ? { ended: "timed-out" } : resultOf(stdout, stderr, folder));
      });
      // opa does not read its input when a module is refused.
      child.stdin?.on("error", () => {}).end(JSON.stringify(input));
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
