import type { Crd } from "@/lib/model/crd";
import type { OpenApiDefinitions } from "@/lib/model/openapi";

/** The schemas that a cluster serves, read either live or from what `slipway schema` saved. */
export interface SchemaSource {
  apiVersions: string[];
  /** The OpenAPI definitions of one of `apiVersions`. */
  definitions(apiVersion: string): Promise<OpenApiDefinitions>;
  /** Empty when the user may not list CRDs. Custom kinds are then checked only against `definitions`. */
  crdsOf(group: string): Promise<Crd[]>;
}
