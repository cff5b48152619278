import { checkChartOutputs } from "@/lib/catalog/chart-output";
import { builtInKind } from "@/lib/config/built-in-kinds";
import { environmentNamed } from "@/lib/config/platform-config";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { findKindSchema, kindSchemaOfCrd, kindWithoutSchema } from "@/lib/model/kind-schema";
import { refOf, versionOf } from "@/lib/model/resource";
import type { Plan } from "@/lib/plan/contract";
import type { Parts } from "../parts";

/** Puts what charts make of a change to the schemas and policies that the portal has. It throws what the cluster would refuse. */
export function chartWarnings(
  { catalog, declarations }: Pick<Parts, "catalog" | "declarations">,
  { fromCharts = [] }: Plan,
): Promise<string[]> {
  return checkChartOutputs(fromCharts, {
    schemaOf(resource) {
      const ref = refOf(resource);
      const custom = [...catalog.kinds().filter(({ crd }) => crd), ...(declarations.definitions()?.crds.map(kindSchemaOfCrd) ?? [])];
      const native = builtInKind({ ...ref, version: versionOf(resource.apiVersion) });
      return native ?? findKindSchema(custom, ref) ?? kindWithoutSchema(ref, !isClusterScoped(ref));
    },
    admissionOf: (environment, kind) => catalog.admissionOn(environmentNamed(catalog.config(), environment), kind),
  });
}
