import type { Crd } from "@/lib/model/crd";
import type { OpenApiDefinitions } from "@/lib/model/openapi";

/** What a cluster serves: live, or as `slipway schema` saved it. */
export interface SchemaSource {
  apiVersions: string[];
  /** For one of `apiVersions`. */
  definitions(apiVersion: string): Promise<OpenApiDefinitions>;
  /** Empty where they may not be read. Their kinds then have only the structure that `definitions` gives. */
  crdsOf(group: string): Promise<Crd[]>;
}
