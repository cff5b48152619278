import { z } from "zod";
import { errorStatuses } from "@/lib/model/errors";
import { type ResponseSpec, type Operation, operations } from "./operations";

const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum([...Object.keys(errorStatuses), "internal"]).describe("What programs should switch on."),
  detail: z.string().describe("The cause, for people."),
  remedy: z.string().optional(),
  field: z.string().optional(),
  errors: z.array(z.object({ field: z.string(), reason: z.string(), message: z.string() })).optional(),
  retryAfterSeconds: z.number().optional(),
});

// Uses zod's input form for responses too, because that form allows the extra members that a later release may add.
function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema, $defs, ...json } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    // The only recursive schema is "any JSON value". Its `$ref` would not resolve inside the OpenAPI document, and an empty schema means
    // the same.
    override: ({ jsonSchema }) => void delete jsonSchema.$ref,
  });
  return json;
}

const problemContent = { "application/problem+json": { schema: { $ref: "#/components/schemas/Problem" } } };

function responseOf({ description, schema, media }: ResponseSpec): object {
  if (!schema && !media) return { description, content: problemContent };
  if (!media) return { description, content: { "application/json": { schema: jsonSchemaOf(schema!) } } };
  // OpenAPI 3.1 cannot describe the events of a stream, so an extension does.
  return { description, content: { [media]: { schema: { type: "string" }, "x-event-data": schema && jsonSchemaOf(schema) } } };
}

function parametersOf({ path, query }: Operation): object[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: "path", required: true, schema: { type: "string" } }));
  const { properties = {}, required = [] } = query ? jsonSchemaOf(query) : {};
  return [
    ...inPath,
    ...Object.entries(properties).map(([name, schema]) => ({ name, in: "query", required: required.includes(name), schema })),
  ];
}

function describe(operation: Operation): object {
  const { id, summary, open, body, responses } = operation;
  const described = Object.fromEntries(Object.entries(responses).map(([status, answer]) => [status, responseOf(answer)]));
  return {
    operationId: id,
    summary,
    security: open ? [] : undefined,
    parameters: parametersOf(operation),
    requestBody: body && { required: true, content: { "application/json": { schema: jsonSchemaOf(body) } } },
    responses: { ...described, default: responseOf({ description: "An RFC 9457 problem." }) },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of operations) (paths[operation.path] ??= {})[operation.method.toLowerCase()] = describe(operation);
  return {
    openapi: "3.1.0",
    info: { title: "Slipway", version: "1", description: "Propose changes to resources, and follow them until they are ready." },
    paths,
    security: [{ bearer: [] }],
    components: {
      schemas: { Problem: jsonSchemaOf(problemSchema) },
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer", bearerFormat: "JWT", description: "Not needed by a portal without sign-in." },
      },
    },
  };
}
