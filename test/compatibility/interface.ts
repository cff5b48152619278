// Lists the names that programs can depend on, in groups such as "slipway validate" or "GET /api/changes 200".
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { openApiDocument } from "@/lib/server/http/openapi";
import { appRoutes } from "../support/app-routes";
import { projectRoot, slipway } from "../support/cli";

export type PublicInterface = Record<string, string[]>;
type JsonSchema = ReturnType<typeof JSON.parse>;

const read = (path: string) => readFileSync(join(projectRoot, path), "utf8");
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found!);

/**
 * Lists a schema's members as `path:type`, and their allowed values as `path=value`. Callers also depend on an input staying optional
 * (`path?`) and on an output always being present (`path!`).
 */
function membersOf(schema: JsonSchema, direction: "input" | "output", path = ""): string[] {
  const { type, properties = {}, required = [], items, additionalProperties } = schema;
  const values = schema.enum ?? (schema.const === undefined ? [] : [schema.const]);
  return [
    ...[type ?? []].flat().flatMap((name) => (path ? `${path}:${name}` : [])),
    ...values.map((value) => `${path}=${value}`),
    ...(schema.anyOf ?? schema.oneOf ?? []).flatMap((variant) => membersOf(variant, direction, path)),
    ...(items ? membersOf(items, direction, `${path}[]`) : []),
    ...(additionalProperties?.type ? membersOf(additionalProperties, direction, `${path}.*`) : []),
    ...Object.entries(properties).flatMap(([name, member]) => {
      const memberPath = path ? `${path}.${name}` : name;
      const promise = required.includes(name) ? direction === "output" && "!" : direction === "input" && "?";
      const members = membersOf(member, direction, memberPath);
      return [...(members.length > 0 ? members : [memberPath]), ...(promise ? [memberPath + promise] : [])];
    }),
  ];
}

function httpApi(): PublicInterface {
  const { paths, components } = JSON.parse(JSON.stringify(openApiDocument()));
  const groups: PublicInterface = { "problem responses": membersOf(components.schemas.Problem, "output") };
  for (const [path, methods] of Object.entries<JsonSchema>(paths)) {
    for (const [method, { operationId, parameters, requestBody, responses }] of Object.entries<JsonSchema>(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      const query = parameters.filter((parameter) => parameter.in === "query");
      const properties = Object.fromEntries(query.map(({ name, schema }) => [name, schema]));
      const required = query.flatMap((parameter) => (parameter.required ? parameter.name : []));
      groups[route] = [`operationId=${operationId}`, ...Object.keys(responses).map((status) => `status=${status}`)];
      groups[`${route} query`] = membersOf({ properties, required }, "input");
      groups[`${route} body`] = membersOf(requestBody?.content["application/json"].schema ?? {}, "input");
      for (const [status, { content }] of Object.entries<JsonSchema>(responses)) {
        const bodies = Object.values<JsonSchema>(content);
        groups[`${route} ${status}`] = bodies.flatMap((body) => membersOf(body["x-event-data"] ?? body.schema, "output"));
      }
    }
  }
  return groups;
}

async function commands(): Promise<PublicInterface> {
  const helpOf = async (...command: string[]) => String((await slipway([...command, "--help"])).stdout);
  const names = matches((await helpOf()).split("Commands:")[1]!, /^ {2}([a-z-]+)/gm).filter((name) => name !== "help");
  const groups: PublicInterface = { slipway: names };
  for (const name of names) {
    const help = await helpOf(name);
    const options = /^Options:\n(.*?)(\n\n|$(?![^]))/ms.exec(help)![1]!.split(/\n(?= {2}-)/);
    groups[`slipway ${name}`] = [
      ...matches(help.split("\n")[0]!.replace("[options]", ""), /([<[]\S+)/g),
      ...options.flatMap((option) => {
        const [, short, long, value] = /^ {2}(?:(-\w), )?(--[\w-]+)( <)?/.exec(option)!;
        const choices = matches(/choices:(.*?)(default:|\))/s.exec(option)?.[1] ?? "", /"([^"]+)"/g);
        return [
          value ? `${long} VALUE` : long!,
          ...(short ? [`${short} for ${long}`] : []),
          ...choices.map((choice) => `${long}=${choice}`),
        ];
      }),
    ];
  }
  return groups;
}

/** Every variable is read through a zod schema that has its name as a key. */
function variables(): string[] {
  const files = globSync("lib/{config,cli}/**/*.ts", { cwd: projectRoot });
  return files.flatMap((file) => matches(read(file), /^ +(SLIPWAY_\w+): /gm)).sort();
}

export const validationTypes = "dist/validation/index.d.ts";

async function validationExports(): Promise<PublicInterface> {
  const { statements } = ts.createSourceFile("index.d.ts", read(validationTypes), ts.ScriptTarget.Latest);
  const types = statements.flatMap((statement) => {
    if (!ts.isInterfaceDeclaration(statement) && !ts.isTypeAliasDeclaration(statement)) return [];
    if (!statement.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)) return [];
    const members = ts.isInterfaceDeclaration(statement) ? statement.members.flatMap(({ name }) => name?.text ?? []) : [];
    return [statement.name.text, ...members.map((member) => `${statement.name.text}.${member}`)];
  });
  return {
    "package exports": Object.keys(JSON.parse(read("package.json")).exports),
    "slipway/validation values": Object.keys(await import("@/lib/validation")),
    "slipway/validation types": types,
  };
}

/** Needs `dist/cli` and `dist/validation`. The query parameters of pages are tried in test/e2e/earlier-releases.test.ts. */
export async function publicInterface(): Promise<PublicInterface> {
  const groups = {
    routes: appRoutes().map(({ method, path }) => `${method} ${path}`),
    ...httpApi(),
    ...(await commands()),
    variables: variables(),
    "chart values": membersOf(JSON.parse(read("deploy/chart/values.schema.json")), "input"),
    ...(await validationExports()),
  };
  return Object.fromEntries(Object.entries(groups).flatMap(([group, names]) => (names.length > 0 ? [[group, [...new Set(names)]]] : [])));
}

export function removedNames(earlier: PublicInterface, today: PublicInterface): string[] {
  return Object.entries(earlier).flatMap(([group, names]) =>
    names.filter((name) => !today[group]?.includes(name)).map((name) => `${group}: ${name}`),
  );
}
