import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { startControlPlane, type ControlPlane } from "./control-plane";
import { startNode } from "./node";
import { clusterRoles, namespaceNamed, serviceAccountBindings, slipwayNamespace } from "./roles";
import { crdFiles, environments, readPackageFile } from "./seed";
import { createDatabaseController } from "./controllers";

export interface SandboxCluster extends ControlPlane {
  /** The variables for `slipway serve`, whose account has exactly the chart's roles. */
  portalVariables: Record<string, string>;
  /** The variables for `slipway operator`, whose account also has exactly the chart's roles. */
  operatorVariables: Record<string, string>;
}

const operatorSettings = `# The operator follows this file: see docs/operator.md. No ingress controller runs, so a host answers nothing.
hosts:
  domains: [apps.example.com]
`;

/** Starts the control plane, its controllers and the simulated node, and installs both CRDs, the namespaces and the chart's roles. */
export async function startCluster(directory: string): Promise<SandboxCluster> {
  const plane = await startControlPlane(directory);
  try {
    const crds = Object.values(crdFiles).map((file) => parse(readPackageFile(file)));
    const namespaces = [slipwayNamespace, ...environments.map((name) => `todo-${name}`)].map(namespaceNamed);
    await Promise.all(crds.map((crd) => plane.apply(crd)));
    plane.startControllers();
    await plane.apply(...namespaces, ...clusterRoles(crds.map(({ metadata }) => metadata.name)), ...serviceAccountBindings());
    // Ctrl-C stops the API server before the operator can release its lease, and the next operator would wait for that lease to expire.
    await plane.request("DELETE", `/apis/coordination.k8s.io/v1/namespaces/${slipwayNamespace}/leases`);
    const kubeconfigOf = (program: string): Promise<string> =>
      plane.kubeconfigFor({ namespace: slipwayNamespace, serviceAccount: `slipway-${program}` });
    const portalVariables = { KUBECONFIG: await kubeconfigOf("portal") };
    const settingsFile = join(directory, "operator-settings.yaml");
    if (!existsSync(settingsFile)) writeFileSync(settingsFile, operatorSettings);
    const operatorVariables = {
      SLIPWAY_OPERATOR_SETTINGS: settingsFile,
      KUBECONFIG: await kubeconfigOf("operator"),
      SLIPWAY_OPERATOR_LEASE: `${slipwayNamespace}/slipway-operator`,
    };
    const node = await startNode(plane);
    const databases = createDatabaseController(plane);
    databases.start();
    return { ...plane, portalVariables, operatorVariables, stop: () => Promise.all([node.stop(), databases.stop()]).then(plane.stop) };
  } catch (error) {
    await plane.stop();
    throw error;
  }
}
