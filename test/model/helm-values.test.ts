import { expect, test } from "vitest";
import { mainImageIn } from "@/lib/model/helm-values";

test.each([
  [{ java: { image: "registry.test/api:1" } }, "registry.test/api:1"],
  [{ image: { registry: "registry.test", repository: "api", tag: 2, pullPolicy: "Always" } }, "registry.test/api:2"],
  [{ metrics: { image: { repository: "exporter", tag: "9" } }, image: { repository: "api", tag: "", digest: "sha256:a" } }, "api@sha256:a"],
  [{ image: { repository: "api" }, git: { tag: "v1" } }, undefined],
])("the image of the values %j is %s", (values, image) => {
  expect(mainImageIn(values)).toBe(image);
});
