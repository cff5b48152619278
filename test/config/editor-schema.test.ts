import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { platformConfigSchema } from "@/lib/config/platform-config";

// Draft 7 is the newest one that every editor's YAML support reads.
const schema = { title: "slipway.yaml", ...z.toJSONSchema(platformConfigSchema, { io: "input", target: "draft-7" }) };

test("the schema that is served to editors is that of the parser", async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../public/slipway.schema.json");
});

test("every key in it has a description", () => {
  const undescribed = ({ properties = {}, items }): string[] => [
    ...Object.entries<{ description?: string }>(properties).flatMap(([key, child]) => [
      ...(child.description ? [] : [key]),
      ...undescribed(child as never),
    ]),
    ...(items ? undescribed(items) : []),
  ];
  expect(undescribed(schema as never)).toEqual([]);
});

test.each([
  ["environments: [{name: dev, path: .}]", true],
  ["{kinds: [{crd: a, presets: [{name: b, values: {spec.port: 80}}]}], environments: [{name: dev, path: apps/*}]}", true],
  ["environments: []", false],
  ["environments: [{name: dev, folder: .}]", false],
  ["environments: [{name: my dev, path: .}]", false],
  ["{version: 2, environments: [{name: dev, path: .}]}", false],
])("an editor and the parser agree on %s", (text, valid) => {
  expect([new Ajv().validate(schema, parse(text)), platformConfigSchema.safeParse(parse(text)).success]).toEqual([valid, valid]);
});
