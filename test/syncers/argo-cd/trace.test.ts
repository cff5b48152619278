import { expect, test } from "vitest";
import { applicationSet, expand, git, list, matrix, merge, paths } from "./sets";

const files = {
  "apps/cart/config.yaml": "image: {tag: '1'}\nreplicas: 2",
  "apps/mail/list.yaml": "- {app: a, tag: '1'}\n- {app: b, tag: '1'}",
  "teams/shop.yaml": "components: [{app: cart, tag: '1'}]",
};
const images = ["spec", "source", "kustomize", "images"];
const inTemplate = (path, value) => ({ path: ["spec", "template", ...path], value });
const inGenerator = (path, value) => ({ path: ["spec", "generators", 0, ...path], value });
const elements = list({ app: "mail", tag: "1" }, { app: "cart", tag: "1" });
const config = git({ files: paths("apps/*/config.yaml") });

async function traceLast(set, path, wanted) {
  const { applications, problems } = await expand(set, files);
  expect(problems).toEqual([]);
  return applications.at(-1).trace(path, wanted);
}

test.each([
  ["the list's element", elements, "{{app}}", "web:{{tag}}", "web:2", inGenerator(["list", "elements", 1, "tag"], "2")],
  ["the template's own text", elements, "{{app}}", "web:{{tag}}", "api:1", inTemplate([...images, 0], "api:{{tag}}")],
  ["a field without parameters", elements, "{{app}}", "web:1", "web:2", inTemplate([...images, 0], "web:2")],
  ["nothing, when two edits are needed", elements, "{{app}}", "web:{{tag}}", "api:2", undefined],
  ["nothing that renames the Application", elements, "{{app}}", "{{app}}:1", "shop:1", undefined],
  ["nothing for a directory's name", git({ directories: paths("apps/cart") }), "a", "{{path.basename}}", "web", undefined],
  [
    "nothing that a selector would drop",
    { ...elements, selector: { matchLabels: { tag: "1" } } },
    "{{app}}",
    "web:{{tag}}",
    "web:2",
    undefined,
  ],
  [
    "a parameter behind functions",
    elements,
    "{{ .app }}",
    '{{ printf "web:%s" .tag | lower }}',
    "web:2",
    inGenerator(["list", "elements", 1, "tag"], "2"),
  ],
  [
    "a parameter that has a default",
    elements,
    "{{ .app }}",
    'web:{{ .pin | default "9" }}',
    "web:2",
    inGenerator(["list", "elements", 1, "pin"], "2"),
  ],
  ["a file's value", config, "a", "web:{{image.tag}}", "web:2", { file: "apps/cart/config.yaml", path: ["image", "tag"], value: "2" }],
  ["a file's number, as a number", config, "a", "{{ .replicas }}", "3", { file: "apps/cart/config.yaml", path: ["replicas"], value: 3 }],
  [
    "an item of a file's list",
    git({ files: paths("*/list.yaml") }),
    "{{app}}",
    "web:{{tag}}",
    "web:2",
    { file: "apps/mail/list.yaml", path: [1, "tag"], value: "2" },
  ],
  [
    "a file's value through the generator's values",
    git({ files: paths("apps/*/config.yaml"), values: { image: "web:{{ .image.tag }}" } }),
    "a",
    "{{ .values.image }}",
    "web:2",
    { file: "apps/cart/config.yaml", path: ["image", "tag"], value: "2" },
  ],
  [
    "a file's value through elementsYaml",
    matrix(git({ files: paths("teams/*") }), { list: { elementsYaml: "{{ toYaml .components }}" } }),
    "{{ .app }}",
    "web:{{ .tag }}",
    "web:v2",
    { file: "teams/shop.yaml", path: ["components", 0, "tag"], value: "v2" },
  ],
  [
    "nothing that changes which directories are read",
    matrix(list({ app: "cart" }), git({ directories: paths("apps/{{app}}") })),
    "a",
    "{{app}}:1",
    "mail:1",
    undefined,
  ],
  [
    "the element that overrides a merge",
    merge(["name"], { clusters: { values: { tag: "1" } } }, list({ name: "east", "values.tag": "1" })),
    "{{name}}",
    "web:{{values.tag}}",
    "web:2",
    inGenerator(["merge", "generators", 1, "list", "elements", 0, "values.tag"], "2"),
  ],
  [
    "a cluster generator's values",
    { clusters: { values: { tag: "1" } } },
    "a",
    "web:{{values.tag}}",
    "web:2",
    inGenerator(["clusters", "values", "tag"], "2"),
  ],
  [
    "the generator's own template",
    { list: { elements: [{ a: "b" }], template: { spec: { source: { kustomize: { images: ["web:0"] } } } } } },
    "a",
    "web:1",
    "web:2",
    inGenerator(["list", "template", ...images, 0], "web:2"),
  ],
])("an image is traced to %s", async (_place, generator, name, image, wanted, expected) => {
  const set = applicationSet([generator], name, { source: { kustomize: { images: [image] } } });
  expect(await traceLast(set, [...images, 0], wanted)).toEqual(expected);
});

test.each([
  ["one changed item", images, ["db:5", "web:2"], inGenerator(["list", "elements", 1, "tag"], "2")],
  ["an added item", images, ["new:1", "db:5", "web:1"], inTemplate(images, ["new:1", "db:5", "web:{{tag}}"])],
  ["a removed item", images, ["web:1"], inTemplate(images, ["web:{{tag}}"])],
  ["an added item beside a changed parameter", images, ["db:5", "web:2", "new:1"], undefined],
  ["a new field", ["spec", "source", "kustomize", "namePrefix"], "a-", inTemplate(["spec", "source", "kustomize", "namePrefix"], "a-")],
  ["a removed field", images, undefined, inTemplate(images, undefined)],
])("%s keeps the other parameters", async (_change, path, wanted, expected) => {
  const set = applicationSet([elements], "{{app}}", { source: { kustomize: { images: ["db:5", "web:{{tag}}"] } } });
  expect(await traceLast(set, path, wanted)).toEqual(expected);
});

const helmValues = ["spec", "source", "helm", "valuesObject"];
const patchWith = (size) =>
  `spec:\n  source:\n    helm:\n      valuesObject:\n        size: ${size}\n        {{- toYaml .helm | nindent 8 }}\n        env: {{ toJson .env }}`;

test.each([
  ["a number that it copies", ["replicas"], 3, inGenerator(["list", "elements", 0, "helm", "replicas"], 3)],
  ["a new key of a map that it copies", ["env", "B"], "2", inGenerator(["list", "elements", 0, "env", "B"], "2")],
  ["its own text, which wins over the template's", ["size"], "large", { path: ["spec", "templatePatch"], value: patchWith("large") }],
])("a templatePatch is followed to %s", async (_place, path, wanted, expected) => {
  const spec = { source: { helm: { valuesObject: { size: "tiny" } } } };
  const set = applicationSet([list({ helm: { replicas: 2 }, env: { A: "1" } })], "a", spec, { templatePatch: patchWith("small") });
  expect(await traceLast(set, [...helmValues, ...path], wanted)).toEqual(expected);
});
