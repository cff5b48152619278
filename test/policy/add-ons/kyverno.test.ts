import { expect, test } from "vitest";
import { deployment, document, kyverno, outcomes, pinned, pod, podRules, review } from "./fixtures";

const noLatest = "object.spec.containers.all(c, !c.image.endsWith(':latest'))";
const latest = pod(["web:1", "web:latest", "web:2"]);
const [denied, unchecked] = [["error spec.containers[1].image"], ["unchecked Kyverno policy rule"]];

test.each([
  ["denies by default", {}, denied],
  ["warns", { validationActions: ["Warn"] }, ["warning spec.containers[1].image"]],
  ["warns of what it audits", { validationActions: ["Audit"] }, ["warning spec.containers[1].image"]],
  ["can stay out of admission", { evaluation: { admission: { enabled: false } } }, []],
  ["skips what a condition leaves out", { matchConditions: [{ name: "c", expression: "request.namespace != 'todo'" }] }, []],
  [
    "is unchecked if it may exempt the requester",
    { matchConditions: [{ name: "c", expression: "request.userInfo.username != 'a'" }] },
    unchecked,
  ],
  ["ignores a broken condition when told to", { failurePolicy: "Ignore", matchConditions: [{ name: "c", expression: "object.no" }] }, []],
  ["is unchecked when it is malformed", { validations: "true" }, unchecked],
])("a policy %s", async (_behaviour, spec, expected) => {
  expect(await outcomes([kyverno(noLatest, spec)], latest)).toEqual(expected);
});

test("a rule that fails to evaluate denies, unless it only audits or a default may mend it", async () => {
  const expression = "object.spec.dnsPolicy == 'None'";
  expect(await outcomes([kyverno(expression)], pod())).toEqual(["error spec.dnsPolicy"]);
  expect(await outcomes([kyverno(expression, { validationActions: ["Audit"] })], pod())).toEqual(unchecked);
  expect(await outcomes([kyverno(expression)], pod(), { lacksDefaults: true })).toEqual(unchecked);
});

test("a rule for pods extends to each workload's template, once", async () => {
  const workload = deployment(["web:latest"]);
  expect((await review([kyverno(noLatest)], workload)).errors).toMatchObject([
    { field: "spec.template.spec.containers[0].image", message: "Policy rule failed: Against the rule" },
  ]);
  const cronJob = document("batch/v1", "CronJob", "web", { jobTemplate: { spec: workload.spec } });
  expect(await outcomes([kyverno(noLatest)], cronJob)).toEqual(["error spec.jobTemplate.spec.template.spec.containers[0].image"]);
  expect(await outcomes([kyverno("object.metadata.namespace == 'todo'")], workload)).toEqual([]);
});

test("where it does not extend to the workload, it still refuses the pods", async () => {
  const { errors } = await review([kyverno(noLatest, { autogen: { podControllers: { controllers: [] } } })], deployment(["web:latest"]));
  expect(errors).toMatchObject([{ plain: "Against the rule. (Kyverno policy rule: it would refuse the pods)" }]);
});

test("an exception exempts a resource, or some of its images", async () => {
  const exception = (spec: object) =>
    document("policies.kyverno.io/v1", "PolicyException", "old", { policyRefs: [{ name: "rule", kind: "ValidatingPolicy" }], ...spec });
  const named = (name: string) => exception({ matchConditions: [{ name: "c", expression: `object.metadata.name == '${name}'` }] });
  expect(await outcomes([kyverno(noLatest), named("web")], latest)).toEqual([]);
  expect(await outcomes([kyverno(noLatest), named("api")], latest)).toEqual(denied);
  const listed = kyverno("object.spec.containers.all(c, c.image in exceptions.allowedImages)");
  expect(await outcomes([listed, exception({ images: ["web:1"] })], latest)).toEqual(denied);
});

test("a namespaced policy keeps to its namespace, and kube-system may be exempt", async () => {
  const within = (namespace: string) => ({
    ...kyverno(noLatest),
    kind: "NamespacedValidatingPolicy",
    metadata: { name: "rule", namespace },
  });
  expect(await outcomes([within("todo")], latest)).toEqual(denied);
  expect(await outcomes([within("other")], latest)).toEqual([]);
  expect(await outcomes([kyverno(noLatest)], pod(["web:latest"], { namespace: "kube-system" }))).toEqual(unchecked);
});

test.each([
  "image('nginx').registry() == 'index.docker.io' && image('nginx').repository() == 'library/nginx' && image('nginx').tag() == 'latest'",
  `parseImageReference('ghcr.io/a/${pinned}').containsDigest() && image('${pinned}').tag() == '' && !isImage('Not An Image')`,
  "cel.bind(n, 2, [1, 2].map(x, cel.bind(y, x * n, y + n))) == [4, 6]",
  "string(base64.decode(base64.encode(b'ok'))) == 'ok' && json.unmarshal('{\"a\": 1}').a == math.least([2, 1])",
  "resource.Get('v1', 'configmaps', 'todo', 'limits').data.most == '3'",
])("Kyverno's library holds that %s", async (expression) => {
  const limits = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "limits", namespace: "todo" }, data: { most: "3" } };
  expect(await outcomes([kyverno(expression), limits], pod())).toEqual([]);
  expect(await outcomes([kyverno(`!(${expression})`), limits], pod())).toEqual(["error <nil>"]);
});

test.each([
  ["resource.Get('v1', 'configmaps', 'todo', 'limits') != null", "looks up configmaps/limits in todo"],
  ["size(resource.List('v1', 'pods', '').items) < 3", "other objects"],
  ["image.GetMetadata('web').size < 3", "registry"],
  ["http.Get('https://example.invalid').ok", "another service"],
  ["x509.decode('') != null", "not understood"],
])("%s is unchecked, and named", async (expression, why) => {
  const result = await review([kyverno(expression)], pod());
  expect(result).toMatchObject({ errors: [], unchecked: [{ why: expect.stringMatching(`^Kyverno policy rule: .*${why}`) }] });
});

test("the policies that are not evaluated are named where they may match", async () => {
  const clusterPolicy = (name: string, rule: object) => document("kyverno.io/v1", "ClusterPolicy", name, { rules: [rule] });
  const matching = (resources: object) => ({ match: { any: [{ resources }] } });
  const mutating = (kind: string, name: string, spec: object) => document("admissionregistration.k8s.io/v1beta1", kind, name, spec);
  const documents = [
    clusterPolicy("pods", matching({ kinds: ["v1/Pod"], namespaces: ["to?o"] })),
    clusterPolicy("services", matching({ kinds: ["Service"] })),
    clusterPolicy("generates", { ...matching({ kinds: ["*"] }), generate: {} }),
    clusterPolicy("malformed", { match: "all" }),
    document("mutations.gatekeeper.sh/v1", "Assign", "pull", { applyTo: [{ groups: [""], kinds: ["Pod"] }] }),
    ...["bound", "unbound"].map((name) => mutating("MutatingAdmissionPolicy", name, { matchConstraints: { resourceRules: podRules } })),
    mutating("MutatingAdmissionPolicyBinding", "binding", { policyName: "bound" }),
  ];
  expect((await outcomes(documents, deployment())).sort()).toEqual(
    ["Gatekeeper Assign pull", "Kyverno ClusterPolicy malformed", "Kyverno ClusterPolicy pods", "MutatingAdmissionPolicy bound"].map(
      (rule) => `unchecked ${rule}`,
    ),
  );
});

test("a violation is unchecked only where it may rest on a value that the syncer fills in", async () => {
  const unknownFields = [["spec", "containers", 0, "image"]];
  const trusted = kyverno("object.spec.containers.all(c, c.image.startsWith('ghcr.io/'))");
  const limited = kyverno("object.spec.containers.all(c, has(c.resources))");
  expect(await outcomes([trusted], pod(["${IMAGE}"]), { unknownFields })).toEqual(unchecked);
  expect(await outcomes([limited], pod(["${IMAGE}"]), { unknownFields })).toEqual(["error spec.containers[0].resources"]);
});

test("a policy that only a default satisfies gives a warning, and one that fails either way gives only its error", async () => {
  const [written, defaulted] = [pod(), { ...pod(), spec: { ...pod().spec, dnsPolicy: "ClusterFirst" } }];
  expect(await outcomes([kyverno("has(object.spec.dnsPolicy)")], defaulted, { written })).toEqual(["warning spec.dnsPolicy"]);
  expect(await outcomes([kyverno("has(object.spec.hostname)")], defaulted, { written })).toEqual(["error spec.hostname"]);
});

test("a role without rules has them as null, as the API server sends it", async () => {
  const resourceRules = [{ ...podRules[0], apiGroups: ["*"], resources: ["roles"] }];
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", metadata: { name: "empty" } };
  expect(await outcomes([kyverno("object.rules == null", { matchConstraints: { resourceRules } })], role)).toEqual([]);
});
