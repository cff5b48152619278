import { expect, test } from "vitest";
import { valuesSchemaOf } from "@/lib/fields/values-schema";
import { readManifests } from "@/lib/manifests/read";

const text = `# yaml-language-server: $schema=values.schema.json
# -- How many pods run.
replicas: 1
image:
  ## @param image.tag The version
  ## to run.
  tag: 1.0.0
podLabels: {example.io/team: shop}
hosts: [a.test]
`;

test.each(["\n", "\r\n"])("fields come from the values in use, with their comments as help (lines end in %j)", (lineBreak) => {
  const written = text.replaceAll("\n", lineBreak);
  const { properties } = valuesSchemaOf({ values: readManifests(written).documents[0]!.value, texts: [written] });
  expect(properties).toMatchObject({
    replicas: { type: "number", description: "How many pods run." },
    image: { properties: { tag: { type: "string", description: "The version to run." } } },
    hosts: { type: "array", items: { type: "string" } },
  });
  expect(properties!.podLabels!.properties).toBeUndefined();
});

test("the chart's schema adds its rules and fields, and one that refers to itself ends", () => {
  const jsonSchema = {
    properties: { replicas: { $ref: "#/$defs/count" }, next: { $ref: "#/$defs/node" } },
    $defs: { count: { type: "integer", maximum: 20 }, node: { type: "object", properties: { next: { $ref: "#/$defs/node" } } } },
  };
  expect(valuesSchemaOf({ values: { replicas: 1 }, jsonSchema }).properties).toMatchObject({
    replicas: { type: "integer", maximum: 20 },
    next: { properties: { next: { type: "object" } } },
  });
});
