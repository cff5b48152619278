import type { OfferedKind } from "@/lib/catalog/contract";
import { readManifests } from "@/lib/manifests/read";
import { groupOf, valueAt, versionOf } from "@/lib/model/resource";
import { portal } from "../current";
import { kindNamed } from "./offered-kinds";
import type { SearchParams } from "./search-params";

/** The kind and version that a link to the form asks for, by name or through a whole resource. The default is the first kind on offer. */
export async function requestedKind(
  searchParams: SearchParams,
): Promise<{ query: URLSearchParams; name?: string; kind?: OfferedKind; version?: string }> {
  const query = new URLSearchParams(
    Object.entries(await searchParams).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value])),
  );
  const resource = readManifests(query.get("resource") ?? "").documents[0]?.value;
  const [ownKind, apiVersion] = ["kind", "apiVersion"]
    .map((key) => valueAt(resource, [key]))
    .map((value) => (typeof value === "string" ? value : undefined));
  const [group, ownVersion] = apiVersion ? [groupOf(apiVersion), versionOf(apiVersion)] : [];
  const name = query.get("kind") || ownKind;
  const kind = name ? (kindNamed(`${name}.${group}`) ?? kindNamed(name)) : portal().catalog.kinds()[0];
  return { query, name, kind, version: query.get("version") || (kind?.group === group ? ownVersion : undefined) };
}
