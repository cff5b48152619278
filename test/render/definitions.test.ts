import { expect, test } from "vitest";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { workingTree } from "@/lib/git/working-tree";
import { describeProblem } from "@/lib/render/definition-problems";
import { FolderReader } from "@/lib/render/definitions";
import { OwnRepository } from "@/lib/render/own-repository";
import { createWorkspace } from "@/lib/render/workspace";
import { policy } from "@/test/cli/fixtures";
import { config, crdOf, yaml } from "@/test/support/gitops";
import { scratch } from "@/test/support/scratch";

const crd = yaml(crdOf("Queue"));
const rule = policy("queues", "true");

async function problemsOf(files: Record<string, string | Buffer>, policies = ["policies"]) {
  const withParams = rule.replace("spec:\n", "spec:\n  paramKind: {apiVersion: v1, kind: ConfigMap}\n");
  const tree = workingTree(scratch({ "crds/good.yaml": crd, "policies/good.yaml": withParams, ...files }));
  const settings = parsePlatformConfig(config({ prod: "prod" }, { crds: ["crds"], policies }));
  const { problems } = await new FolderReader(createWorkspace(new OwnRepository(scratch()), scratch(), [])).read(tree, settings);
  return problems.map((problem) => `${problem.severity} ${describeProblem(problem)}`);
}

test.each([
  ["a CRD with a tab", "crds/a.yaml", crd.replace("  name", "\tname"), /^error crds\/a\.yaml:4: .*tab/],
  ["a CRD saved as UTF-16", "crds/a.yaml", Buffer.from(crd, "utf16le"), /^error crds\/a\.yaml:1: .*UTF-8/],
  ["a CRD in JSON that is cut short", "crds/a.json", JSON.stringify(crdOf("Queue")).slice(0, -9), /^error crds\/a\.json:1: /],
  ["a CRD with a misspelt key", "crds/a.yaml", crd.replace("versions", "version"), /^error crds\/a\.yaml:2: .*spec\.versions/],
  ["a CRD with a misspelt kind", "crds/a.yaml", crd.replace("Definition", "Defintion"), /^error crds\/a\.yaml:2: /],
  ["a CRD without a name", "crds/a.yaml", crd.replace("metadata", "metdata"), /^error crds\/a\.yaml:2: .*metadata\.name/],
  ["a CRD of v1beta1", "crds/a.yaml", crd.replace("k8s.io/v1", "k8s.io/v1beta1"), /^warning .*Convert it/],
  ["a policy with a duplicate key", "policies/a.yaml", `${rule}spec: {}\n`, /^error policies\/a\.yaml:13: Duplicate key "spec"/],
  ["a policy with stray braces", "policies/a.yaml", rule.replace("{name: rule-deny}", "{{name: a}}"), /^error policies\/a\.yaml:3: /],
  ["a binding with a misspelt kind", "policies/a.yaml", rule.replace("Binding", "Bindng"), /^error policies\/a\.yaml:10: /],
  ["a policy's parameters", "policies/a.yaml", "kind: ConfigMap\ndata: [\n", /^error policies\/a\.yaml:\d: /],
])("%s is a problem, with its file and line", async (_what, path, text, expected) => {
  expect(await problemsOf({ [path]: text })).toEqual([expect.stringMatching(expected)]);
});

test("what is plainly no definition is ignored", async () => {
  const others = {
    "crds/chart/templates/crd.yaml": crd.replace("Namespaced", "{{ .Values.scope }}"),
    "crds/patch.yaml": yaml({ ...crdOf("Queue"), spec: { conversion: { strategy: "None" } } }),
    "crds/example.yaml": "kind: Queue\nspec: [\n",
    "policies/generated.yaml": `{{- if .Values.enabled }}\n${rule}{{- end }}\n`,
    "policies/settings.json": '{"a": 1, /* why */ "a": 2}',
    "policies/README.md": "kind: ValidatingAdmissionPolicy: [",
  };
  expect(await problemsOf(others)).toEqual([]);
});

test("a listed folder that does not exist gets a warning", async () => {
  expect(await problemsOf({}, ["polices"])).toEqual([expect.stringMatching(/^warning polices: .*does not exist/)]);
});
