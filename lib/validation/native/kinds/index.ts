import type { KindRules } from "../kind-rules";
import { autoscaler, autoscalerV1 } from "./autoscaler";
import { claim } from "./claim";
import { configMap, secret } from "./config-data";
import { cronJob } from "./cron-job";
import { disruptionBudget } from "./disruption-budget";
import { ingress } from "./ingress";
import { job } from "./job";
import { namespace } from "./namespace";
import { networkPolicy } from "./network-policy";
import { pod } from "./pod";
import { clusterRole, clusterRoleBinding, role, roleBinding, serviceAccount } from "./rbac";
import { service } from "./service";
import { statefulSet } from "./stateful-set";
import { daemonSet, deployment, replicaSet } from "./workloads";

/** The kinds whose rules Slipway has, by the name of their OpenAPI definition. Any other is checked for structure only. */
const rulesByDefinition: Record<string, KindRules<object>> = {
  "apps.v1.DaemonSet": daemonSet,
  "apps.v1.Deployment": deployment,
  "apps.v1.ReplicaSet": replicaSet,
  "apps.v1.StatefulSet": statefulSet,
  "autoscaling.v1.HorizontalPodAutoscaler": autoscalerV1,
  "autoscaling.v2.HorizontalPodAutoscaler": autoscaler,
  "batch.v1.CronJob": cronJob,
  "batch.v1.Job": job,
  "core.v1.ConfigMap": configMap,
  "core.v1.Namespace": namespace,
  "core.v1.PersistentVolumeClaim": claim,
  "core.v1.Pod": pod,
  "core.v1.Secret": secret,
  "core.v1.Service": service,
  "core.v1.ServiceAccount": serviceAccount,
  "networking.v1.Ingress": ingress,
  "networking.v1.NetworkPolicy": networkPolicy,
  "policy.v1.PodDisruptionBudget": disruptionBudget,
  "rbac.v1.ClusterRole": clusterRole,
  "rbac.v1.ClusterRoleBinding": clusterRoleBinding,
  "rbac.v1.Role": role,
  "rbac.v1.RoleBinding": roleBinding,
};

export function rulesFor(definitionName: string): KindRules<object> | undefined {
  return definitionName.startsWith("io.k8s.api.") ? rulesByDefinition[definitionName.slice("io.k8s.api.".length)] : undefined;
}
