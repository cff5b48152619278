import { microserviceApiVersion, type ServiceSpec } from "@/lib/model/microservice";
import type { Condition, JsonObject, Resource } from "@/lib/model/resource";

export interface MicroserviceStatus {
  phase?: string;
  observedGeneration?: number;
  managedResources?: Partial<Record<(typeof statusKeys)[ChildKind], string>>;
  url?: string;
  conditions?: Condition[];
}

export type Microservice = Resource<ServiceSpec, MicroserviceStatus>;

/** An object that the operator keeps for a service, under the service's name. */
export type Child = Resource<JsonObject, unknown>;

export const nameLabel = "app.kubernetes.io/name";
export const managerLabel = "app.kubernetes.io/managed-by";
export const manager = "slipway";
const labelSelector = `${managerLabel}=${manager}`;

export const collections = {
  Microservice: { apiVersion: microserviceApiVersion, plural: "microservices" },
  Deployment: { apiVersion: "apps/v1", plural: "deployments", labelSelector },
  Service: { apiVersion: "v1", plural: "services", labelSelector },
  HorizontalPodAutoscaler: { apiVersion: "autoscaling/v2", plural: "horizontalpodautoscalers", labelSelector },
  Pod: { apiVersion: "v1", plural: "pods", labelSelector },
  // Others' objects of these kinds are read too, since they may hold a host, or have a budget for a service's pods.
  PodDisruptionBudget: { apiVersion: "policy/v1", plural: "poddisruptionbudgets" },
  Ingress: { apiVersion: "networking.k8s.io/v1", plural: "ingresses" },
  HTTPRoute: { apiVersion: "gateway.networking.k8s.io/v1", plural: "httproutes" },
};

/** Each kind of child, with its key in `status.managedResources`. */
export const statusKeys = {
  Deployment: "deployment",
  Service: "service",
  PodDisruptionBudget: "podDisruptionBudget",
  HorizontalPodAutoscaler: "horizontalPodAutoscaler",
  Ingress: "ingress",
  HTTPRoute: "httpRoute",
} as const;

export type ChildKind = keyof typeof statusKeys;
export const childKinds = Object.keys(statusKeys) as ChildKind[];
