import type { Hints } from "./field";
import type { Preset } from "./prefill";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { ResourceAddress } from "@/lib/model/links";
import type { ResourceDetail } from "@/lib/model/status";
import type { Admission } from "@/lib/model/verdict";

/** An environment in which the user may propose the kind. */
export interface EnvironmentChoice {
  name: string;
  path: string;
  namespaces: { name: string; exists?: boolean }[];
  /** Whether the user may type a namespace that is not listed. */
  allowsOtherNamespaces: boolean;
  admission: Admission;
  /** For a Microservice, the keys of `spec` that this cluster's CRD is too old for. */
  unservedFields?: string[];
}

/** Everything that the server passes to the form. All of it reaches the browser. */
export interface FormSetup {
  /** To keep the page small, the schema has only the version in use. */
  kindSchema: KindSchema;
  version: string;
  hints: Hints;
  presets: Preset[];
  environments: EnvironmentChoice[];
  /** The kinds and versions on offer, so that a pasted manifest of another one can be opened in its own form. */
  offered: { apiVersion: string; kind: string }[];
  /** The hosts that the portal looks images up on. */
  registries: string[];
  repository?: { name: string; url?: string };
  /** Drafts are stored under the user's name, so that the next person to use the tab does not get them. */
  user: string;
  /** Changes when the platform's settings or policies do. */
  revision?: string;
  /** The query of a link that prefills a new resource. */
  query?: string;
  /** The resource to edit, as Git declares it. */
  existing?: { address: ResourceAddress; declared: NonNullable<ResourceDetail["declared"]> };
}
