import type { OfferedHints } from "@/lib/config/kind-hints";
import type { Environment, PlatformConfig } from "@/lib/config/platform-config";
import type { CrdVersion } from "@/lib/model/crd";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { AccessQuestion, User } from "@/lib/model/user";
import type { Admission } from "@/lib/model/verdict";
import type { ValidateChange } from "@/lib/validation/change";
import type { FoundKind } from "./found-kind";
import type { NamespaceLimits, ServicePlatform } from "./service-platform";

export type OfferedKind = FoundKind & {
  /** What the screens call it. */
  title: string;
  /** The version that new resources are written in. */
  version: CrdVersion;
  hints: OfferedHints;
  /** Where its schema came from. */
  source: "git" | "cluster" | "saved" | "built-in" | "none";
};

/** Something missing or wrong in the set-up, shown as a banner. */
export interface Notice {
  message: string;
  remedy?: string;
}

/** The environment, kind and namespace in which a right is checked. */
export interface AccessScope {
  environment: string;
  group: string;
  kind: string;
  namespace: string;
  /** Lets a right be asked about a kind that is not on offer. */
  plural?: string;
}

/** The kinds and environments on offer. It combines `slipway.yaml` with the schemas and policies from Git and the clusters. */
export interface Catalog extends Runnable {
  config(): PlatformConfig;
  /** Each kind stays the same object until its schema or hints change, so it can be the key of a `WeakMap`. */
  kinds(): OfferedKind[];
  findKind(kind: string, group?: string): OfferedKind | undefined;
  /** Returns the same object until a policy, binding, parameter or namespace changes. */
  admission(environment: Environment): Admission;
  /** The same for a kind that need not be on offer. It is gathered at each call. */
  admissionOn(environment: Environment, kind: KindSchema): Admission;
  /** Checks a change against the kind's schema and the environment's policies. It is compiled again only when one of them changes. */
  validator(environment: Environment, kind: KindSchema, admission?: Admission): Promise<ValidateChange>;
  /** Returns the same object until the operator's settings, a policy on the children or the cluster's CRD changes. */
  servicePlatform(environment: Environment): ServicePlatform;
  /** Asks the cluster now. It is undefined with no cluster, and the reason if the cluster does not tell. */
  namespaceLimits(environment: Environment, service: { namespace: string; name: string }): Promise<NamespaceLimits | string | undefined>;
  /** `exists` is undefined where the cluster cannot tell. */
  namespaces(environment: Environment): { name: string; exists?: boolean }[];
  /** False for an environment or kind that is not on offer. While that is not known yet, it throws `unavailable`. */
  allows(user: User, verb: Exclude<AccessQuestion["verb"], "get"> | "logs", scope: AccessScope): Promise<boolean>;
  /** True while a first request to some cluster has neither succeeded nor failed. */
  loading(): boolean;
  /** False while `slipway.yaml`, or the CRD of a kind that it lists, has yet to be read. */
  isComplete(): boolean;
  /** The environments whose cluster has stopped answering. */
  unreachable(): string[];
  notices(): Notice[];
  subscribe(listener: () => void): Unsubscribe;
}
