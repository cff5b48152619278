// Neither add-on runs here. Their objects are stored in a real API server, under CRDs with the add-ons' own names, and read with the chart's role.
import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { validateChanges } from "@/lib/catalog/add-ons";
import { createCatalog } from "@/lib/catalog/catalog";
import { loadClusters } from "@/lib/cluster/clusters";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { groupOf } from "@/lib/model/resource";
import { binding, clusterRoles } from "@/lib/sandbox/roles";
import { validate } from "../cli/fixtures";
import { digestRule, document, kyverno } from "../policy/add-ons/fixtures";
import { service } from "../policy/fixtures";
import { startControlPlane } from "../support/control-plane";
import { yaml } from "../support/gitops";
import { scratch } from "../support/scratch";

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane?.stop());

function crdFor({ apiVersion, kind }, plural: string) {
  const [group, version] = [groupOf(apiVersion), apiVersion.split("/")[1]];
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  return document("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.${group}`, {
    group,
    scope: "Cluster",
    names: { kind, plural },
    versions,
  });
}

test("the portal and `validate --cluster` apply a cluster's policies, and the portal follows a change to them", async () => {
  const noLatest = { ...kyverno("object.spec.containers.all(c, !c.image.endsWith(':latest'))"), apiVersion: "policies.kyverno.io/v1beta1" };
  const older = document("kyverno.io/v1", "ClusterPolicy", "older", { rules: [{ match: { resources: { kinds: ["Pod"] } } }] });
  const policies = [...digestRule, noLatest, older];
  const plurals = ["constrainttemplates", "pinnedimages", "validatingpolicies", "clusterpolicies"];
  await plane.apply(...policies.map((policy, index) => crdFor(policy, plurals[index])));
  const subject = { kind: "ServiceAccount", name: "portal", namespace: "default" };
  await plane.apply(...policies, ...clusterRoles([]), binding("portal", "portal-platform", subject));
  const env = { KUBECONFIG: await plane.kubeconfigFor({ namespace: "default", serviceAccount: "portal" }) };

  const config = parsePlatformConfig("kinds: [{ crd: microservices.platform.example.io }]\nenvironments: [{ name: dev, path: dev }]");
  const catalog = createCatalog({
    clusters: loadClusters(env, pino({ level: "silent" })),
    access: { allows: async () => true },
    fallback: config,
  });
  catalog.start();
  onTestFinished(() => catalog.stop());
  async function inPortal() {
    const [[dev], [kind]] = [config.environments, catalog.kinds()];
    const change = { kind, admission: catalog.admission(dev), validate: await catalog.validator(dev, kind) };
    const [{ errors, unchecked }] = await validateChanges([{ ...change, values: [undefined, service("web:latest")] }]);
    return [...errors.map(({ message }) => message), ...unchecked.map(({ rule }) => rule)].sort();
  }
  const [named, ofKyverno, ofGatekeeper] = [
    "Kyverno ClusterPolicy older",
    "Policy rule failed: Against the rule",
    "[pinned-images] Pin the image web:latest by its digest",
  ];
  await expect.poll(inPortal).toEqual([named, ofKyverno, ofGatekeeper]);

  const { findings } = await validate(scratch({ "web.yaml": yaml(service("web:latest")) }), ["web.yaml", "--cluster"], { env });
  expect(findings.map(({ message }) => message.split(": Slipway")[0]).sort()).toEqual([named, ofKyverno, ofGatekeeper]);

  await plane.apply({ ...noLatest, spec: kyverno("object.spec.containers.all(c, c.image != '')").spec });
  await expect.poll(inPortal).toEqual([named, ofGatekeeper]);
});
