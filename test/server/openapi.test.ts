import { Ajv2020 } from "ajv/dist/2020";
import { expect, test } from "vitest";
import { openApiDocument } from "@/lib/server/http/openapi";
import { appRoutes } from "@/test/support/app-routes";

const document = JSON.parse(JSON.stringify(openApiDocument()));
const operations = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, route: `${method.toUpperCase()} ${path}` })),
);
const compile = (schema: object) => new Ajv2020({ strict: false }).compile({ ...schema, components: document.components });

test("the document has every route under app/api and the probes, and nothing else", () => {
  const served = appRoutes().filter(({ path }) => /^\/(api\/(?!\{unknown\})|healthz|readyz|metrics)/.test(path));
  expect(operations.map(({ route }) => route).sort()).toEqual(served.map(({ method, path }) => `${method} ${path}`).sort());
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

test("every schema in it is valid, and its references resolve", () => {
  const contents = operations.flatMap(({ responses }) =>
    Object.values<{ content: object }>(responses).flatMap(({ content }) => Object.values(content)),
  );
  const schemas = contents.flatMap((content) => [content.schema, content["x-event-data"] ?? {}]);
  for (const text of new Set(schemas.map((schema) => JSON.stringify(schema)))) expect(compile(JSON.parse(text))).toBeTypeOf("function");
});

test("it tells a well-formed change from a misspelt one, and a required parameter from an optional one", () => {
  const accepts = compile(document.paths["/api/changes"].post.requestBody.content["application/json"].schema);
  const change = { action: "update", environment: "dev", target: { kind: "Microservice", name: "web" }, patch: { spec: { port: 80 } } };
  expect([change, { ...change, pach: {} }, { ...change, action: "delete" }].map((body) => accepts(body))).toEqual([true, false, false]);
  expect(document.paths["/api/images"].get.parameters).toMatchObject([{ name: "reference", in: "query", required: true }]);
  expect(document.paths["/api/resources"].get.parameters).toContainEqual(expect.objectContaining({ name: "limit", required: false }));
});
