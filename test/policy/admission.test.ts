import { describe, expect, test } from "vitest";
import { compileAdmission, type Admission } from "@/lib/validation";
import { nothing, policyAndBinding, service, tagged, verdictOf } from "./fixtures";

function admissionOf(spec: object, bindingSpec: object = {}): Admission {
  const [policy, binding] = policyAndBinding("rule", spec, bindingSpec);
  return { ...nothing, policies: [policy], bindings: [binding] };
}

const requiring = (expression: string, binding?: object) => admissionOf({ validations: [{ expression }] }, binding);

test("a binding that warns does not block", async () => {
  const verdict = await verdictOf(requiring("object.spec.port > 1024", { validationActions: ["Warn"] }));
  expect(verdict).toMatchObject({
    errors: [],
    warnings: [{ path: ["spec", "port"], plain: 'The policy "rule" requires object.spec.port > 1024' }],
  });
});

test("policies wait until the schema accepts the resource", async () => {
  expect((await verdictOf(requiring("false"), service(""))).errors).toMatchObject([{ field: "spec.image" }]);
});

test.each([
  ["object.metadata.namespace == 'x' || object.spec.port == 1", ["spec", "port"]],
  ["object.metadata.?labels['example.com/team'].hasValue()", ["metadata", "labels", "example.com/team"]],
  ["variables.image == ''", ["spec", "image"]],
  ["false", []],
])("a denial by %s is shown at %j", async (expression, path) => {
  const admission = admissionOf({ variables: [{ name: "image", expression: "object.spec.image" }], validations: [{ expression }] });
  expect((await verdictOf(admission)).errors).toMatchObject([{ path }]);
});

describe("what only the cluster knows", () => {
  const byLabel = { matchResources: { namespaceSelector: { matchLabels: { tier: "live" } } } };
  const forOthers = [{ name: "others", expression: "request.userInfo.username != 'syncer'" }];

  test.each<[string, Admission, string]>([
    ["the requester", requiring("'admins' in request.userInfo.groups"), "who applies"],
    ["the authorizer", requiring("authorizer.group('').resource('pods').check('create').allowed()"), "who applies"],
    ["a condition on the requester", admissionOf({ matchConditions: forOthers, validations: [{ expression: "false" }] }), "who applies"],
    ["the labels of an unknown namespace", { ...requiring("false", byLabel), namespaces: [] }, '"todo-dev"'],
    ["an unknown namespace's object", { ...requiring("'a' in namespaceObject.metadata.labels"), namespaces: [] }, '"todo-dev"'],
    ["a webhook", { ...nothing, webhooks: ["check.example.com"] }, "webhook"],
    ["a binding whose parameters cannot be read", { ...nothing, unreadable: ["limits"] }, "parameters are not at hand"],
    ["a function from a later release", requiring("object.spec.image.isSigned()"), "isSigned"],
    ["a policy whose rules are under a misspelt key", admissionOf({ validation: [{ expression: "false" }] }), "validations"],
    ["a policy that the server would refuse", admissionOf({ validations: [{ message: "no expression" }] }), "validations"],
  ])("is unchecked: %s", async (_what, admission, why) => {
    expect(await verdictOf(admission)).toMatchObject({ errors: [], unchecked: [{ why: expect.stringContaining(why) }] });
  });

  test("does not count where the rest decides", async () => {
    expect(await verdictOf(requiring("request.userInfo.username == 'a' || object.spec.port == 80"))).toMatchObject({
      errors: [],
      unchecked: [],
    });
    expect(await verdictOf(requiring("request.userInfo.username == 'a' && object.spec.port == 1"))).toMatchObject({
      errors: [{}],
      unchecked: [],
    });
  });
});

test("a deletion is checked against the old object", async () => {
  const admit = await compileAdmission(requiring("request.operation != 'DELETE' || oldObject.spec.port != 80"));
  expect(admit({ previous: service(tagged), plural: "microservices" }).errors).toHaveLength(1);
  expect(admit({ resource: service(tagged), plural: "microservices" }).errors).toEqual([]);
});
