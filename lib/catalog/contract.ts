import type { Environment, KindHints, PlatformConfig } from "@/lib/config/platform-config";
import type { CrdVersion } from "@/lib/model/crd";
import type { CrdKindSchema, KindSchema } from "@/lib/model/kind-schema";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { AccessQuestion, User } from "@/lib/model/user";
import type { Admission } from "@/lib/model/verdict";
import type { ValidateChange } from "@/lib/validation/change";

export interface OfferedKind extends CrdKindSchema {
  /** What the screens call it. */
  title: string;
  /** The version that new resources are written in. */
  version: CrdVersion;
  hints: KindHints;
  source: "git" | "cluster" | "built-in";
}

/** Something missing or wrong in the set-up, shown as a banner. */
export interface Notice {
  message: string;
  remedy?: string;
}

/** Where a right is asked for. */
export interface AccessScope {
  environment: string;
  group: string;
  kind: string;
  namespace: string;
}

/** What is on offer, and where: `slipway.yaml` joined with the schemas and policies of Git and the clusters. */
export interface Catalog extends Runnable {
  config(): PlatformConfig;
  /** Each keeps its identity until its CRD or hints change, so it can key a `WeakMap`. */
  kinds(): OfferedKind[];
  findKind(kind: string, group?: string): OfferedKind | undefined;
  /** Keeps its identity until a policy, binding, parameter or namespace changes. */
  admission(environment: Environment): Admission;
  /** Checks a change against the kind's schema and the environment's policies. It is compiled again only when one of them changes. */
  validator(environment: Environment, kind: KindSchema): Promise<ValidateChange>;
  /** `exists` is undefined where the cluster cannot tell. */
  namespaces(environment: Environment): { name: string; exists?: boolean }[];
  /** False for an environment or kind that is not on offer. */
  allows(user: User, verb: Exclude<AccessQuestion["verb"], "get"> | "logs", place: AccessScope): Promise<boolean>;
  /** Some cluster has not yet answered, or failed to answer, its first list. */
  loading(): boolean;
  /** The environments whose cluster has stopped answering. */
  unreachable(): string[];
  notices(): Notice[];
  subscribe(listener: () => void): Unsubscribe;
}
