import { explain } from "@/lib/model/errors";

/** A `problem` stops the portal or some changes from working. A `warning` disables a feature, or may be intended. */
export interface Check {
  state: "ok" | "warning" | "problem";
  message: string;
  /** The things that the check is about, such as files. Each is printed on its own line. */
  items?: string[];
}

export const ok = (message: string): Check => ({ state: "ok", message });
export const warning = (message: string, items?: string[]): Check => ({ state: "warning", message, items });
export const problem = (message: string, items?: string[]): Check => ({ state: "problem", message, items });

/** Reports a thrown error as a problem, so that the other checks still run. */
export async function runChecks(run: () => Promise<Check[]> | Check[]): Promise<Check[]> {
  try {
    return await run();
  } catch (error) {
    return [problem(explain(error))];
  }
}
