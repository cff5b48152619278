import { describe, expect, test } from "vitest";
import { PortalError } from "@/lib/model/errors";
import { expandApplicationSet } from "@/lib/syncers/argo-cd/application-set";
import { applicationSet, expand, git, list, matrix, merge, paths } from "./sets";

const files = {
  "apps/Cart_v2/dev/config.yaml": "tag: '1'\ncluster: {zones: [a, b], size: 2000000}",
  "apps/mail/dev/config.yaml": "tag: '2'\ncluster: {zones: [c], size: 1}\n---\ntag: ignored",
  "apps/mail/prod/config.yaml": "- {tag: '3'}\n- {tag: '4'}",
  "apps/.hidden/dev/notes.txt": "",
  "teams/shop.yaml": "components: [{name: cart}, {name: mail}]",
  "broken.yaml": "a: [",
};
const namesOf = ({ applications }) => applications.map(({ application }) => application.metadata.name);
const devFiles = git({ files: paths("apps/*/dev/config.yaml") });
const numbered = (key, length) => list(...Array.from({ length }, (_, index) => ({ [key]: String(index) })));

describe("generators", () => {
  test.each([
    ["a list", list({ a: "x", values: { b: "y" } }), "{{ a }}-{{values.b}}-{{unknown}}", ["x-y-{{unknown}}"]],
    ["directories, but no hidden one", git({ directories: paths("apps/*") }), "{{path.basenameNormalized}}", ["cart-v2", "mail"]],
    ["directories by segment", git({ directories: paths("apps/[l-n]*/*") }), "{{path[1]}}-{{path.basename}}", ["mail-dev", "mail-prod"]],
    ["a prefix", git({ directories: paths("apps/m???"), pathParamPrefix: "app" }), "{{ index .app.path.segments 1 }}", ["mail"]],
    ["values", git({ directories: paths("apps/mail"), values: { a: "x-{{path.basename}}" } }), "{{values.a}}", ["x-mail"]],
    ["files, flattened", devFiles, "{{cluster.zones.0}} {{cluster.size}} {{path.filename}}", ["a 2e+06 config.yaml", "c 1 config.yaml"]],
    ["files, where a star crosses slashes", git({ files: paths("./apps/*.yaml", "!*/Cart*") }), "{{ .tag }}", ["2", "3", "4"]],
    ["a directory as a file pattern", git({ files: paths("teams") }), "{{ .path.path }}/{{ .path.filename }}", ["teams/shop.yaml"]],
    [
      "a matrix whose second generator uses the first",
      matrix(list({ env: "prod" }, { env: "dev" }), git({ directories: paths("apps/*/{{env}}") })),
      "{{path[1]}}-{{env}}",
      ["mail-prod", "Cart_v2-dev", "mail-dev"],
    ],
    [
      "values that need the outer parameters or their own",
      matrix(list({ env: "dev" }), git({ directories: paths("apps/mail"), values: { a: "{{ .env }}", b: "{{ .path.basename }}" } })),
      "{{ .values.a }}-{{ .values.b }}",
      ["dev-mail"],
    ],
    ["a matrix, in which the first wins", matrix(list({ a: { b: 1 } }), list({ a: { b: 2, c: 3 } })), "{{ .a.b }}{{ .a.c }}", ["13"]],
    [
      "elementsYaml",
      matrix(git({ files: paths("teams/*") }), { list: { elements: [], elementsYaml: "{{ .components | toJson }}" } }),
      "{{ .name }}",
      ["cart", "mail"],
    ],
    [
      "a merge, in which the last wins and adds nothing",
      merge(["a"], matrix(list({ a: "1" }, { a: "2" }), list({ b: "x" })), list({ a: "2", b: "y" }, { a: "3" }), list({ a: "2", b: "z" })),
      "{{a}}{{b}}",
      ["1x", "2z"],
    ],
    [
      "a selector on nested parameters",
      { ...devFiles, selector: { matchExpressions: [{ key: "cluster.size", operator: "In", values: ["1"] }] } },
      "{{ .tag }}",
      ["2"],
    ],
  ])("expands %s", async (_what, generator, name, expected) => {
    const result = await expand(applicationSet([generator], name), files);
    expect([result.problems, namesOf(result)]).toEqual([[], expected]);
  });

  test("says what each Application was made for, and which directories are excluded", async () => {
    const generators = [git({ directories: paths("!apps/*/dev", "apps/*/*", "!teams") }), git({ files: paths("teams/*") })];
    const { applications, excluded } = await expand(applicationSet(generators, "{{path}}"), files);
    expect(applications).toMatchObject([{ generatedFor: "apps/mail/prod", isAssumed: false }, { generatedFor: "teams/shop.yaml" }]);
    expect(excluded).toEqual(["apps/Cart_v2/dev", "apps/mail/dev"]);
  });
});

describe("clusters", () => {
  const clusters = { clusters: { selector: { matchLabels: { tier: "web" } }, values: { directory: "base" } } };
  const overrides = list({ nameNormalized: "east", "values.directory": "east" });

  test.each([
    ["Argo CD's own", clusters, ["in-cluster https://kubernetes.default.svc base web"]],
    [
      "those that a merge names",
      merge(["nameNormalized"], clusters, overrides),
      ["in-cluster https://kubernetes.default.svc base web", "east https://east east web"],
    ],
    ["those that a selector names", { ...clusters, selector: { matchLabels: { name: "west" } } }, ["west https://west base web"]],
    [
      "none with the labels that an override needs",
      merge(["server"], clusters, { clusters: { selector: { matchLabels: { gpu: "yes" } }, values: { directory: "gpu" } } }),
      ["in-cluster https://kubernetes.default.svc base web"],
    ],
  ])("assumes %s", async (_which, generator, expected) => {
    const result = await expand(applicationSet([generator], "{{name}} {{server}} {{values.directory}} {{metadata.labels.tier}}"));
    expect(namesOf(result)).toEqual(expected);
    expect(result.applications.map(({ isAssumed }) => isAssumed)).not.toContain(false);
  });

  test.each([
    "{{metadata.labels.env}}",
    '{{ index .metadata.labels "env" | default "dev" }}',
    "a{{ range .metadata.annotations }}b{{ end }}",
  ])("does not guess at %s", async (name) => {
    const result = await expand(applicationSet([matrix(list({ a: "b" }), clusters)], name));
    expect(result).toMatchObject({ applications: [], problems: [expect.stringContaining("labels or annotations, which are not in Git")] });
  });
});

describe("templates", () => {
  test("a generator's template comes first, and the Application is in the set's namespace", async () => {
    const template = { metadata: {}, spec: { project: "", source: { path: "own/{{a}}", helm: { valuesObject: { a: 1 } } } } };
    const spec = { project: "shop", source: { path: "common", targetRevision: "main", helm: { valuesObject: { b: 2 } } } };
    const { applications } = await expand(applicationSet([{ list: { elements: [{ a: "x" }], template } }], "{{a}}", spec));
    expect(applications[0].application).toEqual({
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { name: "x", namespace: "argocd", finalizers: ["resources-finalizer.argocd.argoproj.io"] },
      spec: { project: "shop", source: { path: "own/x", targetRevision: "main", helm: { valuesObject: { a: 1 } } } },
    });
  });

  test("a templatePatch merges maps, replaces lists and cannot change the project", async () => {
    const templatePatch =
      "spec:\n  project: admin\n{{- if .sync }}\n  syncPolicy: {automated: {prune: true}, syncOptions: [b]}\n{{- end }}";
    const spec = { project: "shop", syncPolicy: { retry: { limit: 1 }, syncOptions: ["a"] } };
    const { applications } = await expand(applicationSet([list({ a: "x", sync: true }, { a: "y" })], "{{ .a }}", spec, { templatePatch }));
    expect(applications.map(({ application }) => application.spec)).toEqual([
      { project: "shop", syncPolicy: { retry: { limit: 1 }, automated: { prune: true }, syncOptions: ["b"] } },
      spec,
    ]);
  });

  test("keys are filled in too, for each Application", async () => {
    const { applications } = await expand(applicationSet([list({ b: "1" }, { a: "x", b: "2" })], "{{b}}", { info: { "{{a}}": "{{a}}" } }));
    expect(applications.map(({ application }) => application.spec.info)).toEqual([{ "{{a}}": "{{a}}" }, { x: "x" }]);
  });

  test.each([
    ["{{ .absent }} {{ .absent.deeper }}", [], "<no value> <no value>"],
    ["{{ .absent }}", ["missingkey=zero"], "<no value>"],
    ['{{ dig "absent" "x" . }}{{ index . "absent" | default "y" }}', ["missingkey=error"], "xy"],
    ["{{ .a | normalize }}", [], "feat-add-a.new-cart"],
    ["{{ .a | slugify }} {{ .a | slugify 12 }} {{ .a | slugify 12 false }}", [], "feat-add-a-new-cart feat-add-a feat-add-a-n"],
  ])("%s with %j", async (name, goTemplateOptions, expected) => {
    expect(namesOf(await expand(applicationSet([list({ a: "Feat/add_a.new+Cart!" })], name, {}, { goTemplateOptions })))).toEqual([
      expected,
    ]);
  });
});

describe("problems", () => {
  const one = list({ a: "x" });

  test("a generator that cannot be expanded holds back only itself", async () => {
    const result = await expand(applicationSet([{ pullRequest: { github: {} } }, one], "{{a}}"));
    expect(namesOf(result)).toEqual(["x"]);
    expect(result.problems).toEqual([
      'Generator 1 of ApplicationSet "shop" cannot be expanded, because what a pullRequest generator gives is not in Git.',
    ]);
  });

  test.each([
    ["reads another repository", git({ repoURL: "https://git.example.com/other", directories: paths("*") }), "a"],
    ["broken.yaml cannot be read", git({ files: paths("broken.yaml") }), "a"],
    ["plugin generator", matrix(one, { plugin: {} }), "a"],
    ["exactly one type", null, "a"],
    ["exactly two generators", matrix(one), "a"],
    ["nested only once", matrix(one, matrix(one, matrix(one, one))), "a"],
    ["needs a pathParamPrefix", matrix(devFiles, git({ directories: paths("teams") })), "a"],
    ["the same a twice", merge(["a"], list({ a: "x" }, { a: "x" }), one), "a"],
    ['"port" in its list is not text', list({ port: 80 }), "a"],
    ['more than one Application the name "a"', list({ a: "x" }, { a: "y" }), "a"],
    ['function "randAlpha"', one, "{{ .a }}{{ randAlpha 5 }}"],
    ['function "constructor"', one, "{{ constructor .a }}"],
    ['action "template"', one, '{{ template "a" . }}'],
    ["{{ if .a }} is not a Go template", one, "{{ if .a }}x"],
    ["parameter .b, which is not there", list({ a: "x" }, { a: "y" }), "{{ .b }}"],
    ["mergeOverwrite only with", list({ a: {} }), "{{ mergeOverwrite .a . }}"],
    ["more than 50,000 Applications", matrix(numbered("a", 300), numbered("b", 300)), "{{a}}-{{b}}"],
    ["more than 1 MiB", one, "{{ repeat 2000000000 .a }}"],
    ["more than 1 MiB", one, "{{ $a := .a }}{{ range until 90 }}{{ $a = list $a $a }}{{ end }}"],
    ["20 million steps", one, "{{ $a := repeat 999999 .a }}{{ range 9999 }}{{ $b := trimPrefix $.a $a }}{{ end }}"],
    ["nested more than 100 deep", one, `{{ ${"(".repeat(200)}.a${")".repeat(200)} }}`],
  ])("%s", async (cause, generator, name) => {
    const result = await expand(applicationSet([generator], name, {}, { goTemplateOptions: ["missingkey=error"] }), files);
    expect(result).toMatchObject({ applications: [], problems: [expect.stringContaining(cause)] });
  });

  test("a failure to reach Git is not a problem of the set", async () => {
    const at = () => Promise.reject(new PortalError("unavailable", { message: "Git is down." }));
    await expect(expandApplicationSet(applicationSet([devFiles], "a"), { at })).rejects.toThrow("Git is down.");
  });
});
