// The types of Kubernetes' own kinds, taken from @kubernetes/client-node. Only types are imported, so this also runs in the browser.
import type { CoreV1Event, V1DeploymentSpec, V1DeploymentStatus, V1PodSpec, V1PodStatus } from "@kubernetes/client-node";
import type { Resource } from "./resource";

/** One of client-node's models as raw JSON has it. The library's clients turn timestamps into dates, but Slipway reads the JSON itself. */
export type Raw<Model> = Model extends Date ? string : Model extends object ? { [Key in keyof Model]: Raw<Model[Key]> } : Model;

export type Pod = Resource<Raw<V1PodSpec>, Raw<V1PodStatus>>;
export type Deployment = Resource<Raw<V1DeploymentSpec>, Raw<V1DeploymentStatus>>;
export type ClusterEvent = Resource & Raw<Omit<CoreV1Event, "apiVersion" | "kind" | "metadata">>;
