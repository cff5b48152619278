import { describe, expect, test } from "vitest";
import { reviewWithAddOns } from "@/lib/catalog/add-ons";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { gatherAdmission } from "@/lib/policy/gather";
import { service } from "../fixtures";
import { celCode, constraint, deployment, document, onPods, outcomes, pinned, pod, review, template } from "./fixtures";

const celTemplate = (expression: string, source = {}, schema?: object) =>
  template("Rule", celCode({ validations: [{ expression, message: "No" }], ...source }), schema);
const refusesAll = celTemplate("false");
const rule = (spec?: object) => constraint("Rule", "rule", spec);
const namespace = (name: string, labels = {}) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
const [denied, unchecked] = [["error <nil>"], ["unchecked Gatekeeper constraint rule"]];

test.each([
  ["anything when it names nothing", {}, denied],
  [
    "a kind in its group",
    {
      kinds: [
        { apiGroups: ["apps"], kinds: ["Pod"] },
        { apiGroups: ["*"], kinds: ["Service"] },
      ],
    },
    [],
  ],
  ["a kind in any group", { kinds: [{ kinds: ["Pod"] }] }, denied],
  ["a scope", { scope: "Cluster" }, []],
  ["a namespace by its prefix", { namespaces: ["to*"] }, denied],
  ["only its namespaces", { namespaces: ["to"] }, []],
  ["no excluded namespace", { excludedNamespaces: ["*do"] }, []],
  ["a name", { name: "api-*" }, []],
  ["labels", { labelSelector: { matchLabels: { tier: "web" } } }, []],
  ["perhaps, where the namespace's labels are not known", { namespaceSelector: { matchLabels: { live: "yes" } } }, unchecked],
  ["only generated objects when told to", { source: "Generated" }, []],
  ["as if a null were absent", { namespaces: null }, denied],
  ["perhaps, when it is malformed", { namespaces: "todo" }, unchecked],
])("a constraint matches %s", async (_behaviour, match, expected) => {
  expect(await outcomes([refusesAll, rule({ match })], pod())).toEqual(expected);
});

test("a namespace filter passes a cluster-scoped object, and takes a Namespace by its name", async () => {
  const documents = [refusesAll, rule({ match: { namespaces: ["todo"] } })];
  expect(await outcomes(documents, document("v1", "Node", "one", {}))).toEqual(denied);
  expect(await outcomes(documents, namespace("todo"))).toEqual(denied);
  expect(await outcomes(documents, namespace("other"))).toEqual([]);
});

const scoped = (name: string) => ({
  enforcementAction: "scoped",
  scopedEnforcementActions: [{ action: "deny", enforcementPoints: [{ name }] }],
});
test.each([
  [{ enforcementAction: "warn" }, ["warning <nil>"]],
  [{ enforcementAction: "dryrun" }, ["warning <nil>"]],
  [scoped("validation.gatekeeper.sh"), denied],
  [scoped("audit.gatekeeper.sh"), []],
  [{ enforcementAction: "Deny" }, unchecked],
])("the action %j gives %j", async (spec, expected) => {
  expect(await outcomes([refusesAll, rule(spec)], pod())).toEqual(expected);
});

test("exempt namespaces and deletions do not reach Gatekeeper, unless its webhook says so", async () => {
  const config = (processes: string[]) =>
    document("config.gatekeeper.sh/v1alpha1", "Config", "config", { match: [{ excludedNamespaces: ["to*"], processes }] });
  const documents = [refusesAll, rule()];
  expect(await outcomes([...documents, config(["*"])], pod())).toEqual([]);
  expect(await outcomes([...documents, config(["audit"])], pod())).toEqual(denied);
  expect(await outcomes([...documents, namespace("todo", { "admission.gatekeeper.sh/ignore": "yes" })], pod())).toEqual([]);
  expect(await outcomes(documents, undefined, { previous: pod() })).toEqual([]);
  const rules = [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["DELETE"] }];
  const webhook = {
    ...document("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gatekeeper", {}),
    webhooks: [{ name: "validation.gatekeeper.sh", rules }],
  };
  expect(await outcomes([...documents, webhook], undefined, { previous: pod() })).toEqual(denied);
});

test("CEL outranks Rego, and reads the parameters with their defaults", async () => {
  const schema = { properties: { most: { default: 1 } } };
  const both = celTemplate("size(variables.anyObject.spec.containers) <= variables.params.most", {}, schema);
  both.spec.targets[0].rego = "package unused";
  expect(await review([both, rule({ parameters: {} })], pod(["a", "b"]))).toMatchObject({
    errors: [{ reason: "Policy", field: "spec.containers", message: "[rule] No", plain: "No. (Gatekeeper constraint rule)" }],
  });
  expect(await outcomes([both, rule({ parameters: { most: 2 } })], pod(["a", "b"]))).toEqual([]);
});

test("a constraint is unchecked without a sound template, and says why", async () => {
  expect((await review([rule()], pod())).unchecked[0].why).toMatch(/constraint rule: Its ConstraintTemplate, for Rule, is not at hand/);
  const misspelt = template("Rule", celCode({ validation: [] }));
  expect((await review([misspelt, rule()], pod())).unchecked[0].why).toContain("spec.targets[0].code[0].source.validations");
});

test("a message does not give away a Secret's values", async () => {
  const quoting = template(
    "Rule",
    celCode({ validations: [{ expression: "false", messageExpression: "'Weak: ' + object.stringData.key" }] }),
  );
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { key: "hunter2" } };
  const result = await review([quoting, rule()], secret);
  expect(result.errors[0].message).toBe("[rule] Weak: …");
  expect(JSON.stringify(result)).not.toContain("hunter2");
});

describe("a rule for pods", () => {
  const digests = [celTemplate("object.spec.containers.all(c, c.image.contains('@'))"), rule({ match: onPods })];

  test("refuses a workload at its template, and only warns if an update leaves the template alone", async () => {
    const [unpinned, field] = [deployment([pinned, "web:1"]), "spec.template.spec.containers[1].image"];
    expect(await outcomes(digests, unpinned)).toEqual([`error ${field}`]);
    expect(await outcomes(digests, deployment([pinned, "web:1"], { replicas: 2 }), { previous: unpinned })).toEqual([`warning ${field}`]);
    expect(await outcomes(digests, deployment([pinned]))).toEqual([]);
  });

  test("sees the requests that a pod takes from its limits", async () => {
    const requests = [celTemplate("object.spec.containers.all(c, has(c.resources.requests))"), rule({ match: onPods })];
    const limited = (resources: object) => deployment([], { template: { spec: { containers: [{ name: "web", resources }] } } });
    expect(await outcomes(requests, limited({ limits: { cpu: "1" } }))).toEqual([]);
    expect(await outcomes(requests, limited({}))).toEqual(["error spec.template.spec.containers[0].resources.requests"]);
  });

  async function ofService(documents: unknown[], image: string, settings?: string) {
    const admission = gatherAdmission({ documents });
    const platform = settings === undefined ? undefined : { admission, unservedFields: [], settings: parseOperatorSettings(settings) };
    const [result] = await reviewWithAddOns([
      { kind: kindSchemaOfCrd(builtInCrd()), admission, platform, values: [undefined, service(image)] },
    ]);
    return [...result.errors.map(({ field, plain }) => `${field}: ${plain}`), ...result.unchecked.map(({ rule }) => rule)];
  }

  test("refuses a Microservice at its image, even where the operator's settings are not known", async () => {
    expect(await ofService(digests, "web:latest")).toEqual([expect.stringMatching(/^spec.image: .* owner can mend/)]);
    expect(await ofService(digests, pinned)).toEqual([]);
  });

  test("that reads what the operator's settings decide is applied with them, and unchecked without", async () => {
    const limits = [celTemplate("has(object.spec.containers[0].resources.limits.cpu)"), rule({ match: onPods })];
    expect(await ofService(limits, pinned)).toEqual(["Policies on what the service becomes (rule)"]);
    expect(await ofService(limits, pinned, "")).toEqual([
      expect.stringMatching(/^: In its Deployment: .* Only the platform team can mend/),
    ]);
    expect(await ofService(limits, pinned, "resources: {limits: {cpu: 1}}")).toEqual([]);
  });
});
