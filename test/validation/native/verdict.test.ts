// What Slipway adds to the API server's verdict on native kinds. The differential test holds the verdict itself to a real server.
import { expect, test } from "vitest";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { formatPath } from "@/lib/model/resource";
import { gatherAdmission } from "@/lib/policy/gather";
import { compileValidator } from "@/lib/validation/validator";
import { policyAndBinding } from "../../policy/fixtures";
import { seeded } from "../differential/random";
import { kindOf, mutated } from "./mutate";
import { plainPod, samples } from "./samples";

const sample = (kind: string, patch = {}) =>
  applyMergePatch(
    samples.find((each) => each.kind === kind)!,
    patch,
  );
const withPod = (spec: object) => ({ spec: { template: { spec } } });
const withContainer = (more: object) => withPod({ containers: [{ ...plainPod.containers[0], ...more }] });
const verdictOf = async (resource, previous?) => (await compileValidator(kindOf(resource)))(resource, previous);
const shown = (errors) => errors.map(({ path, plain }) => `${formatPath(path)}: ${plain}`);
const pod = "spec.template.spec";

test.each([
  [
    "Deployment",
    withContainer({ resources: { requests: { memory: "1Gi" }, limits: { memory: "1G" } } }),
    `${pod}.containers[0].resources.requests.memory: Must not be above the limit, which is 1G.`,
  ],
  [
    "Deployment",
    applyMergePatch(withContainer({ volumeMounts: [{ name: "confg", mountPath: "/a" }] }), withPod({ volumes: [{ name: "config" }] })),
    `${pod}.containers[0].volumeMounts[0].name: The pod has no volume of this name. Add it under volumes. Did you mean "config"?`,
  ],
  [
    "StatefulSet",
    withPod({ volumes: [{ name: "keys", secret: { secretName: "keys", defaultMode: 644 } }] }),
    `${pod}.volumes[0].secret.defaultMode: Must be a file mode from 0 to 0777 in octal. Write 0644 in YAML, or 420 in JSON.`,
  ],
  ["Job", { metadata: { name: "a".repeat(64) } }, "metadata.name: Must be 63 characters or fewer."],
  ["Service", { spec: { type: "NodePort", clusterIP: "None" } }, "spec.clusterIP: May not be set to 'None' for NodePort services."],
  [
    "Service",
    {
      spec: {
        type: "NodePort",
        ports: ["TCP", "UDP"].map((protocol, index) => ({ name: `p${index}`, port: index + 1, protocol, nodePort: 30053 })),
      },
    },
    "spec.ports[1].nodePort: Another port of this Service has this node port.",
  ],
  ["StorageClass", { metadata: { labels: { a: "b".repeat(64) } } }, "metadata.labels.a: Must be 63 characters or fewer."],
])("an error in a %s is shown where it is written, with its mend", async (kind, patch, expected) => {
  const storageClass = { apiVersion: "storage.k8s.io/v1", kind, metadata: { name: "fast" }, provisioner: "example.com/disk" };
  const resource = kind === "StorageClass" ? applyMergePatch(storageClass, patch) : sample(kind, patch);
  expect(shown((await verdictOf(resource)).errors)).toEqual([expected]);
});

test("an immutable part is reported at the value that changed, unless the syncer recreates the resource", async () => {
  const next = sample("Job", withContainer({ image: "example.com/web:2" }));
  expect((await verdictOf(next, sample("Job"))).errors).toMatchObject([
    { field: "spec.template", path: ["spec", "template", "spec", "containers", 0, "image"] },
  ]);
  const hook = applyMergePatch(next, { metadata: { annotations: { "argocd.argoproj.io/hook": "PreSync" } } });
  expect((await verdictOf(hook, sample("Job"))).errors).toEqual([]);
});

test("a selector that never worked can be mended", async () => {
  const broken = sample("Deployment", { spec: { selector: { matchLabels: { app: "typo" } } } });
  expect(await verdictOf(sample("Deployment"), broken)).toMatchObject({ errors: [], unchecked: [{ field: "spec.selector" }] });
});

test("a claim may be respelt, cannot shrink, and grows only if the cluster agrees", async () => {
  const resized = (storage: string) =>
    verdictOf(sample("PersistentVolumeClaim", { spec: { resources: { requests: { storage } } } }), sample("PersistentVolumeClaim"));
  expect(await resized("1073741824")).toMatchObject({ errors: [], unchecked: [] });
  expect(await resized("1G")).toMatchObject({ errors: [{ plain: expect.stringContaining("cannot shrink") }] });
  expect(await resized("2Gi")).toMatchObject({ errors: [], unchecked: [{ rule: "Growing a claim" }] });
});

test("scaling to zero is unchecked with a metric that can wake the workload, and refused without one", async () => {
  const metrics = [{ type: "External", external: { metric: { name: "queue" }, target: { type: "Value", value: "1" } } }];
  const scaled = (spec: object) => verdictOf({ ...sample("HorizontalPodAutoscaler", { spec }), apiVersion: "autoscaling/v2" });
  expect(await scaled({ minReplicas: 0, metrics })).toMatchObject({ errors: [], unchecked: [{ rule: "Scaling to zero" }] });
  expect((await scaled({ minReplicas: 0 })).errors.map(({ field }) => field)).toEqual(["spec.minReplicas", "spec.metrics"]);
});

test("a field that the server drops without a word gets a warning", async () => {
  const { errors, warnings } = await verdictOf(sample("Deployment", withPod({ hostnameOverride: "web" })));
  expect([errors, shown(warnings)]).toEqual([[], [expect.stringMatching(/hostnameOverride: .*feature gate HostnameOverride/)]]);
});

test("no error repeats a Secret's value", async () => {
  const secret = (password: string) =>
    sample("Secret", { type: "kubernetes.io/dockerconfigjson", immutable: true, stringData: { ".dockerconfigjson": password } });
  const { errors } = await verdictOf(secret("hunter2"), secret("{}"));
  expect(errors.map(({ field }) => field)).toEqual(["data[.dockerconfigjson]", "data"]);
  expect(JSON.stringify(errors)).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
});

test("any value in any place gets a verdict, and the resource is not modified", async () => {
  const random = seeded(1);
  const oddities = [null, [null], {}, [], [{}], [[]], "", "constructor", 1e30, 1.5, true, { constructor: null }];
  for (const start of samples) {
    const validate = await compileValidator(kindOf(start), { policies: [], bindings: [], params: [], namespaces: [], webhooks: [] });
    for (let round = 0; round < 40; round++) {
      const text = JSON.stringify(mutated(random, mutated(random, start)), (key, value) =>
        key && key !== "apiVersion" && random.chance(0.04) ? structuredClone(random.pick(oddities)) : value,
      );
      const resource = JSON.parse(text);
      for (const { plain } of [...validate(resource, start).errors, ...validate(start, resource).errors]) expect(plain).toMatch(/\w/);
      expect(JSON.stringify(resource)).toBe(text);
    }
  }
});

test("a repeated variable or port is a warning, and a class's name must be a subdomain", async () => {
  const repeats = {
    env: [{ name: "LOG" }, { name: "LOG" }],
    ports: [{ containerPort: 80 }, { containerPort: 80, protocol: "UDP" }, { containerPort: 80 }],
  };
  const { errors, warnings } = await verdictOf(sample("Deployment", withContainer(repeats)));
  expect([errors, warnings.map(({ path }) => formatPath(path.slice(5)))]).toEqual([[], ["env[1].name", "ports[2].containerPort"]]);
  expect(
    (
      await verdictOf({
        apiVersion: "storage.k8s.io/v1",
        kind: "StorageClass",
        metadata: { name: "Fast_SSD" },
        provisioner: "example.com/disk",
      })
    ).errors,
  ).toMatchObject([{ path: ["metadata", "name"] }]);
});

test("a class that an existing claim gains is unchecked, and Flux's force label frees a Job's template", async () => {
  const [bare, classed] = [null, "fast"].map((storageClassName) => sample("PersistentVolumeClaim", { spec: { storageClassName } }));
  expect(await verdictOf(classed, bare)).toMatchObject({ errors: [], unchecked: [{ rule: "Adding storageClassName" }] });
  const forced = { metadata: { labels: { "kustomize.toolkit.fluxcd.io/force": "enabled" } }, ...withContainer({ image: "other:2" }) };
  expect((await verdictOf(sample("Job", forced), sample("Job"))).errors).toEqual([]);
});

test("a policy on pods warns at a workload's template, whose pods have an owner", async () => {
  const matchConstraints = { resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }] };
  const deployment = sample("Deployment", withContainer({ image: "web:latest" }));
  async function verdictUnder(expression: string) {
    const documents = policyAndBinding("pods", { matchConstraints, validations: [{ expression }] });
    return (await compileValidator(kindOf(deployment), gatherAdmission({ documents, kinds: [kindOf(deployment)] })))(deployment);
  }
  expect(await verdictUnder("object.spec.containers.all(c, !c.image.endsWith(':latest'))")).toMatchObject({
    errors: [],
    warnings: [{ field: expect.stringContaining(`${pod}.containers`), plain: expect.stringContaining("Its pods would be refused") }],
  });
  expect((await verdictUnder("object.spec.containers.all(c, c.securityContext.runAsNonRoot)")).unchecked).toHaveLength(1);
  expect((await verdictUnder("has(object.metadata.ownerReferences)")).warnings).toEqual([]);
});
