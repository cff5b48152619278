import type { Hints } from "./field";
import type { Preset } from "./prefill";
import type { Crd } from "@/lib/model/crd";
import type { ResourceAddress } from "@/lib/model/links";
import type { ResourceDetail } from "@/lib/model/status";
import type { Admission } from "@/lib/model/verdict";

/** An environment in which the user may propose the kind. */
export interface EnvironmentChoice {
  name: string;
  path: string;
  namespaces: { name: string; exists?: boolean }[];
  /** A namespace that is not listed may be typed. */
  open: boolean;
  admission: Admission;
}

/** All that the server hands to the form. It reaches the browser. */
export interface FormSetup {
  /** With only the version in use. */
  crd: Crd;
  hints: Hints;
  presets: Preset[];
  environments: EnvironmentChoice[];
  /** What a pasted manifest of another kind or version can be opened as. */
  offered: { apiVersion: string; kind: string }[];
  /** The hosts that the portal looks images up on. */
  registries: string[];
  repository?: { name: string; url: string };
  /** Keeps one person's drafts from the next to use the tab. */
  user: string;
  /** The query of a link that prefills a new resource. */
  query?: string;
  /** The resource to edit, as Git declares it. */
  existing?: { address: ResourceAddress; declared: NonNullable<ResourceDetail["declared"]> };
}
