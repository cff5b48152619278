import type { ImageReport } from "@/lib/model/image";

export interface Registries {
  /** The hosts of the configured registries, as image references spell them. The form looks up images only on these. */
  hosts: string[];
  /** Takes a reference as it was pasted, and throws `invalid` if it cannot be parsed. A registry's failures go in the report instead. */
  inspect(reference: string): Promise<ImageReport>;
}
