import { join } from "node:path";
import ts from "typescript";
import { beforeAll, describe, expect, test } from "vitest";
import { projectRoot } from "../support/cli";
import { ensureBuilt } from "../support/programs";
import { scratch } from "../support/scratch";
import { publicInterface, removedNames, validationTypes, type PublicInterface } from "./interface";
import { releases } from "./releases";

let today: PublicInterface;
beforeAll(async () => {
  await ensureBuilt("validation");
  today = await publicInterface();
});

/** The compiler's errors for a program that was written against the earlier types and is given today's module. */
function typeErrors(earlierTypes: string) {
  const program = `import * as today from ${JSON.stringify(join(projectRoot, validationTypes).replace(/\.d\.ts$/, ""))};
export const earlier: typeof import("./earlier") = today;`;
  const file = join(scratch({ "earlier.d.ts": earlierTypes, "program.ts": program }), "program.ts");
  const options = { strict: true, types: [], lib: ["lib.es2023.d.ts"], module: ts.ModuleKind.Preserve };
  return ts
    .getPreEmitDiagnostics(ts.createProgram([file], options))
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
}

describe.each(releases)("a program written against $name", (release) => {
  test("still finds every route, member, command, flag, variable, chart value and export", () => {
    expect(removedNames(release.data("interface.json"), today)).toEqual([]);
  });

  test("still compiles against slipway/validation", () => {
    expect(typeErrors(release.text("validation.d.ts"))).toEqual([]);
  });
});

test("the checks notice a removed name and a changed type, and allow an addition", () => {
  const earlier = { "slipway validate": ["--base VALUE", "--strict"], "slipway deploy": ["--help"] };
  expect(removedNames(earlier, today)).toEqual(["slipway validate: --strict", "slipway deploy: --help"]);
  expect(typeErrors("export declare function compile(crd: string): boolean;")).toEqual([expect.stringContaining("compile")]);
});
