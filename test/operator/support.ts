import { pino } from "pino";
import { loadClusters } from "@/lib/cluster/clusters";
import type { LeaseSettings } from "@/lib/operator/election";
import { createOperator } from "@/lib/operator/operator";
import { parseOperatorSettings } from "@/lib/config/operator-settings";

export function microservice(name: string, spec: object = {}, namespace = "todo-dev") {
  const metadata = { name, namespace, labels: { "app.kubernetes.io/owner": "todo-team" } };
  return { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata, spec: { image: "nginx:1.27", port: 80, ...spec } };
}

export function startOperator(kubeconfig: string, { settings = "", lease }: { settings?: string; lease?: LeaseSettings } = {}) {
  const log = pino({ level: "silent" });
  const cluster = loadClusters({ KUBECONFIG: kubeconfig }, log).get()!;
  const operator = createOperator({ cluster, log, lease, namespace: "slipway", settings: parseOperatorSettings(settings) });
  operator.start();
  async function metric(name: string, suffix = "") {
    const { values } = await operator.metrics.getSingleMetric(`slipway_operator_${name}`)!.get();
    return values
      .filter((value) => !suffix || (value as { metricName?: string }).metricName?.endsWith(suffix))
      .reduce((sum, { value }) => sum + value, 0);
  }
  return { ...operator, metric };
}
