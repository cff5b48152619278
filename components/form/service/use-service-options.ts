import { withQuery } from "@/components/api";
import { useApi } from "@/components/use-api";
import type { Field } from "@/lib/fields/field";
import type { ServiceOptions } from "@/lib/model/microservice";
import { useFieldsContext } from "../fields/context";

/** Asks what a service can choose from in its namespace, if the form is a service's and the field is one that has a use for that. */
export function useServiceOptions({ id }: Field): { options?: ServiceOptions; failure?: string } {
  const { service } = useFieldsContext();
  const { environment, namespace, revision } = service ?? {};
  const isWanted = environment && namespace && ["spec.size", "spec.host", "spec.secretEnv"].includes(id);
  const path = isWanted
    ? withQuery("/catalog/service-options", { environment, namespace, ...(id === "spec.secretEnv" && { withSecrets: "true" }) })
    : undefined;
  const { result } = useApi<ServiceOptions>(path, { version: revision, debounceMs: 100 });
  return { options: result?.value, failure: result?.problem?.detail };
}
