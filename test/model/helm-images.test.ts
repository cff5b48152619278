import fc from "fast-check";
import { expect, test } from "vitest";
import { imagePartsOf, joinImage, mainImageIn, withImage } from "@/lib/model/helm-images";
import type { JsonObject } from "@/lib/model/resource";

const digest = `sha256:${"a".repeat(64)}`;

test.each([
  [{ java: { image: "registry.test/api:1" } }, "registry.test/api:1"],
  [{ image: { registry: "registry.test", repository: "api", tag: 2, pullPolicy: "Always" } }, "registry.test/api:2"],
  [{ metrics: { image: { repository: "exporter", tag: "9" } }, image: { repository: "api", tag: "", digest: "sha256:a" } }, "api@sha256:a"],
  [{ image: { repository: "api" }, git: { tag: "v1" } }, undefined],
])("the image of the values %j is %s", (values, image) => {
  expect(mainImageIn(values)?.reference).toBe(image);
});

test.each<[JsonObject, string, JsonObject]>([
  [{ repository: "r.test:5000/api", tag: "1", digest: "" }, "r.test:5000/api:2", { tag: "2" }],
  [{ repository: "api", tag: "1", digest: "" }, `api:1@${digest}`, { digest }],
  [{ repository: "api", tag: "1", digest }, "api:2", { tag: "2", digest: "" }],
  [{ repository: "api", tag: "1" }, `api:2@${digest}`, { tag: `2@${digest}` }],
  [{ repository: "api", tag: 7 }, "web:7", { repository: "web" }],
  [{ registry: "r.test/team", repository: "api", tag: "1" }, "r.test/team/web:1", { repository: "web" }],
  [{ registry: "r.test", repository: "api", tag: "1" }, "other.test/team/api:1", { registry: "other.test", repository: "team/api" }],
  [{ registry: "r.test", repository: "api", tag: "1" }, "team/api:1", { registry: "docker.io", repository: "team/api" }],
])("in the parts %j, the image %s changes %j", (parts, image, changed) => {
  expect(withImage(parts, imagePartsOf("image", parts)!, image)).toEqual({ ...parts, ...changed });
});

test.each([
  { tag: "1" },
  { repository: "api" },
  { repository: "r.test", name: "api", tag: "1" },
  { repository: "api", tag: { from: "ci" } },
])("the parts %j do not make one image", (parts) => expect(imagePartsOf("image", parts as JsonObject)).toBeUndefined());

test("any reference comes back from the parts that it was put into", () => {
  const shapes = fc.record(
    {
      registry: fc.constantFrom("", "r.test", "r.test/team"),
      repository: fc.constant("api"),
      tag: fc.constantFrom("", 1, `1@${digest}`),
      digest: fc.constant(""),
    },
    { requiredKeys: ["repository", "tag"] },
  );
  const pieces = [
    ["r.test/", "r.test/team/", "localhost:5000/"],
    ["api", "team/api"],
    ["", ":1", ":v2.0"],
    ["", `@${digest}`],
  ];
  const references = fc.tuple(...pieces.map((choices) => fc.constantFrom(...choices))).map((chosen) => chosen.join(""));
  const property = fc.property(shapes, references, (parts, image) => {
    const keys = imagePartsOf("image", parts)!;
    expect(joinImage(withImage(parts, keys, image), keys)).toBe(image);
  });
  fc.assert(property, { seed: 13, numRuns: 500 });
});
