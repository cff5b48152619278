// The Secrets that resources in Git will become. Only names and keys are read, and never a value.
import type { DeclaredSecret } from "@/lib/model/microservice";
import { groupOf, isJsonObject, valueAt, type Path, type Resource } from "@/lib/model/resource";

export const secretGroups = ["external-secrets.io", "bitnami.com", ""];

export function secretDeclaredBy(resource: Resource): DeclaredSecret | undefined {
  const at = (...path: Path): unknown => valueAt(resource, path);
  const keysAt = (...path: Path): string[] => (isJsonObject(at(...path)) ? Object.keys(at(...path) as object) : []);
  const secret = (source: string, name: unknown, keys: unknown[], mayHaveMore = false): DeclaredSecret => ({
    name: typeof name === "string" && name ? name : resource.metadata.name,
    source,
    keys: [...new Set(keys.filter((key) => typeof key === "string"))].sort(),
    mayHaveMore,
  });

  switch (`${groupOf(resource.apiVersion)}/${resource.kind}`) {
    case "external-secrets.io/ExternalSecret": {
      const [data, template] = [at("spec", "data"), ["spec", "target", "template"]];
      const templated = keysAt(...template, "data");
      // A template replaces the fetched keys, unless it is told to merge with them.
      const keepsFetched = templated.length === 0 || at(...template, "mergePolicy") === "Merge";
      const fetched = keepsFetched && Array.isArray(data) ? data.map((item) => valueAt(item, ["secretKey"])) : [];
      const mayHaveMore =
        (keepsFetched && at("spec", "dataFrom")) || at(...template, "templateFrom") || at("spec", "target", "creationPolicy") === "Merge";
      return secret("ExternalSecret", at("spec", "target", "name"), [...fetched, ...templated], Boolean(mayHaveMore));
    }
    case "bitnami.com/SealedSecret":
      return secret("SealedSecret", undefined, [...keysAt("spec", "encryptedData"), ...keysAt("spec", "template", "data")]);
    case "/Secret":
      return secret(resource.sops ? "SOPS" : "Secret", undefined, [...keysAt("data"), ...keysAt("stringData")]);
    default:
      return undefined;
  }
}
