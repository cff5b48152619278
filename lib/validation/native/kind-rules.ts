import type { V1ObjectMeta } from "@kubernetes/client-node";
import type { Naming } from "../metadata";
import type { Field } from "./field";

/** A decoded resource. Go always has the metadata and the spec, even when they are not written. */
export type Native<Model> = Model & { metadata: V1ObjectMeta & { name: string } } & (Model extends { spec?: infer Spec }
    ? { spec: Spec }
    : unknown);

/** What the API server does for one native kind, in the order of the members. `at` is the root of the resource. */
export interface KindRules<Model> {
  /** By default a name is a DNS subdomain. */
  naming?: Naming;
  /** The cluster fills in more than `prepare` can know, such as an address. */
  lacksDefaults?: boolean;
  /** Adds the defaults, and drops what the API server drops. It modifies the object. */
  prepare?(object: Native<Model>, at: Field, old?: Native<Model>): void;
  /** The rules for every request. A few are more lenient when there is an `old` object. */
  check?(object: Native<Model>, at: Field, old?: Native<Model>): void;
  /** What an update may not change. */
  checkChange?(object: Native<Model>, at: Field, old: Native<Model>): void;
}
