// Where Pod Security's findings go. The differential test holds the controls themselves to a real API server.
import { expect, test } from "vitest";
import { compilePolicies } from "@/lib/policy/engines";
import { checkPodTemplate } from "@/lib/policy/pod-security/engine";

const template = { spec: { hostPID: true, containers: [{ name: "web", image: "web" }] } };
const namespace = (modes: object) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: {
    name: "shop",
    labels: Object.fromEntries(Object.entries(modes).map(([mode, level]) => [`pod-security.kubernetes.io/${mode}`, level])),
  },
});
const cronJob = {
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "a", namespace: "shop" },
  spec: { jobTemplate: { spec: { template } } },
};
const admitIn = (...namespaces) => compilePolicies({ policies: [], bindings: [], params: [], namespaces, webhooks: [] });

test("enforce gives errors, warn gives the further warnings, and audit nothing", () => {
  const { errors, warnings } = checkPodTemplate(template, namespace({ enforce: "baseline", warn: "restricted" }));
  expect(errors).toMatchObject([
    { field: "spec.hostPID", message: 'violates PodSecurity "baseline:latest": host namespaces (hostPID=true)' },
  ]);
  expect(warnings.map(({ field }) => field)).toEqual([
    "spec.containers[0].securityContext.capabilities.drop",
    "spec.securityContext.seccompProfile.type",
    "spec.containers[0].securityContext.allowPrivilegeEscalation",
    "spec.securityContext.runAsNonRoot",
  ]);
  expect(checkPodTemplate(template, namespace({ audit: "restricted" }))).toEqual({ errors: [], warnings: [], unchecked: [] });
});

test("a CronJob's template is found, and deleting it is allowed", async () => {
  const admit = await admitIn(namespace({ enforce: "baseline" }));
  expect(admit({ resource: cronJob, plural: "cronjobs" }).errors).toMatchObject([{ field: "spec.jobTemplate.spec.template.spec.hostPID" }]);
  expect(admit({ previous: cronJob, plural: "cronjobs" }).errors).toEqual([]);
});

test("a privileged pod in a namespace that is not known is unchecked", async () => {
  expect((await admitIn())({ resource: cronJob, plural: "cronjobs" })).toMatchObject({ errors: [], unchecked: [{ rule: "Pod Security" }] });
});
