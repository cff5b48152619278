import type { Condition, JsonObject, Resource } from "@/lib/model/resource";

export interface MicroserviceStatus {
  phase?: string;
  observedGeneration?: number;
  managedResources?: { deployment?: string; service?: string };
  conditions?: Condition[];
}

export type Microservice = Resource<{ image: string; port: number }, MicroserviceStatus>;

/** A Deployment or a Service. */
export type Child = Resource<JsonObject, unknown>;

export const nameLabel = "app.kubernetes.io/name";
export const managerLabel = "app.kubernetes.io/managed-by";
export const manager = "slipway";
const labelSelector = `${managerLabel}=${manager}`;

export const collections = {
  Microservice: { apiVersion: "platform.example.io/v1alpha1", plural: "microservices" },
  Deployment: { apiVersion: "apps/v1", plural: "deployments", labelSelector },
  Service: { apiVersion: "v1", plural: "services", labelSelector },
  Pod: { apiVersion: "v1", plural: "pods", labelSelector },
};
