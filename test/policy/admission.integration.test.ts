import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import type { Resource } from "@/lib/model/resource";
import { compileAdmission, compileWithAdmission, type Admission } from "@/lib/validation";
import { microserviceCrd, namespace, startControlPlane } from "@/test/support/control-plane";
import { connectForDryRuns } from "@/test/validation/server-verdict";

const namespaces = [namespace("todo-dev"), namespace("todo-live", { "platform.example.io/environment": "production" })] as Resource[];
const nothing: Admission = { policies: [], bindings: [], params: [], namespaces, webhooks: [] };
const tagged = "registry.example.com/todo/web:1";

function service(image: string, space = "todo-dev"): Resource {
  return {
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name: "web", namespace: space },
    spec: { image, port: 80 },
  };
}

function admissionOf(spec: object, binding: object = {}): Admission {
  const matchConstraints = { resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"] }] };
  const document = (kind: string, body: object) =>
    ({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name: "rule" }, spec: body }) as Resource;
  return {
    ...nothing,
    policies: [document("ValidatingAdmissionPolicy", { matchConstraints, ...spec })],
    bindings: [document("ValidatingAdmissionPolicyBinding", { policyName: "rule", validationActions: ["Deny"], ...binding })],
  };
}

const requiring = (expression: string, binding?: object) => admissionOf({ validations: [{ expression }] }, binding);
const verdictOf = async (admission: Admission, resource = service(tagged)) =>
  (await compileWithAdmission(microserviceCrd, admission))(resource);

test("the example policy allows trusted registries, and in production only digests, here as in the API server", async ({
  onTestFinished,
}) => {
  const documents = parseAllDocuments(readFileSync(packageFile("crd/policies/images.yaml"), "utf8")).map(
    (document) => document.toJS() as Resource,
  );
  const ofKind = (kind: string) => documents.filter((document) => document.kind === kind);
  const admission = { ...nothing, policies: ofKind("ValidatingAdmissionPolicy"), bindings: ofKind("ValidatingAdmissionPolicyBinding") };
  const plane = await startControlPlane();
  const server = connectForDryRuns(plane);
  onTestFinished(() => (server.close(), plane.stop()));
  await plane.apply(microserviceCrd, ...namespaces, ...documents);

  const cases: [Resource, string[]][] = [
    [service(tagged, "todo-live"), ["In production, pin the image by its digest (@sha256:…), because a tag can be moved."]],
    [service("registry.example.com.elsewhere.example/web:1"), ["Use an image from a trusted registry: registry.example.com/"]],
    [service(tagged), []],
    [service(`${tagged}@sha256:${"0a".repeat(32)}`, "todo-live"), []],
  ];
  for (const [resource, sentences] of cases) {
    const { errors } = await verdictOf(admission, resource);
    expect(errors).toMatchObject(sentences.map((plain) => ({ path: ["spec", "image"], plain })));
    const path = `/apis/${resource.apiVersion}/namespaces/${resource.metadata.namespace}/microservices`;
    await expect.poll(async () => (await server.dryRun("POST", path, resource)).errors).toEqual(errors.map(({ message }) => ({ message })));
  }
});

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

test("a deletion is judged by the old object", async () => {
  const admit = await compileAdmission(requiring("request.operation != 'DELETE' || oldObject.spec.port != 80"));
  expect(admit({ previous: service(tagged), plural: "microservices" }).errors).toHaveLength(1);
  expect(admit({ resource: service(tagged), plural: "microservices" }).errors).toEqual([]);
});
