// Answers the Rego queries of Gatekeeper's constraints with the real opa.
import pLimit from "p-limit";
import type { RegoAnswer, RegoProgram, RegoQuery } from "@/lib/policy/add-ons/contract";
import { driverOf, markPattern, modulesOf, sharedModules, unknowns } from "./modules";
import { runOpa, type OpaResult } from "./run";

const timeLimit = { baseMs: 10_000, perQueryMs: 2 };

/** Previews arrive as people type, and each run of opa can keep a core busy. */
const limit = pLimit(2);

interface Template {
  /** The package that holds its modules, which also starts their files' names. */
  root: string;
  program: RegoProgram;
  queries: number[];
}

/** Environments often share a template, which is then compiled once. */
function templatesOf(queries: RegoQuery[]): Template[] {
  const byText = new Map<string, Template>();
  const byIdentity = new Map<RegoProgram, Template>();
  for (const [index, { program }] of queries.entries()) {
    if (!byIdentity.has(program)) {
      const text = JSON.stringify(program);
      if (!byText.has(text)) byText.set(text, { root: `template_${byText.size}_`, program, queries: [] });
      byIdentity.set(program, byText.get(text)!);
    }
    byIdentity.get(program)!.queries.push(index);
  }
  return [...byText.values()];
}

function positionIn(positions: Map<unknown, number>, value: unknown): number {
  if (!positions.has(value)) positions.set(value, positions.size);
  return positions.get(value)!;
}

function run(templates: Template[], queries: RegoQuery[], timeoutMs: number): Promise<OpaResult> {
  const modules = new Map(Object.entries(sharedModules).map(([name, text]) => [`v1/${name}.rego`, text]));
  for (const { root, program } of templates) {
    modulesOf(program, root)!.forEach((text, index) => modules.set(`${program.version}/${root}${index}.rego`, text));
    modules.set(`v1/${root}driver.rego`, driverOf(root));
  }
  const [reviews, parameters] = [new Map<unknown, number>(), new Map<unknown, number>()];
  const rowOf = (index: number): number[] => [
    index,
    positionIn(reviews, queries[index]!.review),
    positionIn(parameters, queries[index]!.parameters),
  ];
  const rows = Object.fromEntries(templates.map(({ root, queries: own }) => [root, own.map(rowOf)]));
  const input = { queries: rows, reviews: [...reviews.keys()], parameters: [...parameters.keys()] };
  return limit(() => runOpa({ modules, query: "data.driver.violations", input, timeoutMs }));
}

function complaintAbout({ root }: Template, { errors }: Extract<OpaResult, { ended: "refused" }>): string | undefined {
  const error = errors.find(({ file, message }) => (file ?? message).includes(root));
  if (!error) return undefined;
  const place = error.file?.endsWith(`${root}0.rego`) ? `, at line ${error.line}` : "";
  return `opa cannot evaluate its Rego${place}: ${error.message.replaceAll(`${root}.`, "").replace(/\s+/g, " ")}.`;
}

function whyUnanswered({ ended }: OpaResult, timeoutMs: number): string {
  if (ended === "not-installed") return "Its Rego needs opa, which is not installed. Put it on PATH.";
  if (ended === "timed-out") return `opa took longer than ${Math.round(timeoutMs / 1000)} s over this and the other Rego policies.`;
  return "opa failed while evaluating its Rego. Slipway needs opa 1.0 or later.";
}

/** opa starts once. It starts again only without the templates that it refused, so that one broken template does not hide the others. */
export async function evaluateRego(queries: RegoQuery[], { baseMs, perQueryMs } = timeLimit): Promise<RegoAnswer[]> {
  const answers = queries.map((): RegoAnswer => ({ messages: [] }));
  const timeoutMs = baseMs + perQueryMs * queries.length;
  /** Keeps the templates of which there is nothing to say. */
  const unlessUndecided = (templates: Template[], whyOf: (template: Template) => string | undefined): Template[] =>
    templates.filter((template) => {
      const why = whyOf(template);
      if (why) for (const index of template.queries) answers[index] = { why };
      return !why;
    });

  let templates = unlessUndecided(templatesOf(queries), ({ program, root }) => (modulesOf(program, root) ? undefined : unknowns.requester));
  while (templates.length > 0) {
    const result = await run(templates, queries, timeoutMs);
    if (result.ended === "answered") {
      for (const [index, message] of (result.value ?? []) as [number, unknown][]) {
        const answer = answers[index]!;
        if (answer.why === undefined) answer.messages.push(typeof message === "string" ? message : JSON.stringify(message));
      }
      for (const [, index, name] of result.printed.matchAll(markPattern))
        if (Number(index) < answers.length) answers[Number(index)] = { why: unknowns[name as keyof typeof unknowns] };
      break;
    }
    const others = result.ended === "refused" ? unlessUndecided(templates, (template) => complaintAbout(template, result)) : templates;
    templates = others.length < templates.length ? others : unlessUndecided(templates, () => whyUnanswered(result, timeoutMs));
  }
  return answers;
}
