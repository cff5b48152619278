import { expect, test } from "vitest";
import { imageErrors } from "@/lib/fields/images";
import { list, map, object, string } from "./forms";

const schema = object({
  image: string,
  containers: list(object({ image: string })),
  sidecars: map(object({ image: string })),
  tools: list(string),
  machine: object({ image: { ...string, description: "The operating system to boot." } }),
});
const bad = "My Image:latest";
const everywhere = {
  image: bad,
  containers: [{ image: "a:1" }, { image: bad }],
  sidecars: { a: { image: bad } },
  tools: [bad],
  machine: { image: bad },
};
const refused = (after: object, { before = {}, images = undefined } = {}) =>
  imageErrors(schema, images, before, after).map(({ field }) => field);

test("every field that holds a container image is checked, by its name or by the hint", () => {
  expect(refused(everywhere)).toEqual(["image", "containers[1].image", "sidecars.a.image"]);
  expect(refused(everywhere, { images: ["tools"] })).toEqual(["tools[0]"]);
  expect(refused(everywhere, { images: [] })).toEqual([]);
});

test("an image that the resource already has, or that is completed later, is let through", () => {
  expect(refused({ containers: [{ image: "a:1" }, { image: bad }] }, { before: { containers: [{ image: bad }] } })).toEqual([]);
  expect(refused({ image: "${REGISTRY}/api:${TAG}" })).toEqual([]);
});
