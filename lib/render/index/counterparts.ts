import { groupOf, keyOf, refOf } from "@/lib/model/resource";
import { resourcesIn, type EnvironmentIndex, type RenderedResource } from "./render-index";

function isSameKind({ resource: one }: RenderedResource, { resource: other }: RenderedResource): boolean {
  return one.kind === other.kind && groupOf(one.apiVersion) === groupOf(other.apiVersion);
}

const sameName = (one: RenderedResource, other: RenderedResource): boolean => one.resource.metadata.name === other.resource.metadata.name;
const sameNamespace = (one: RenderedResource, other: RenderedResource): boolean =>
  one.resource.metadata.namespace === other.resource.metadata.namespace;
const sameWildcard = (one: RenderedResource, other: RenderedResource): boolean =>
  one.wildcard !== undefined && one.wildcard === other.wildcard;

/** Two `*` directories that share a template do not hold counterparts, so neither is promoted to the other. */
function sameBase(one: RenderedResource, other: RenderedResource): boolean {
  const sameDocument =
    one.writtenName === other.writtenName &&
    (one.hasManifest ? one.file === other.file && one.writtenNamespace === other.writtenNamespace : !other.hasManifest);
  return sameDocument && (one.wildcard === undefined || other.wildcard === undefined || one.wildcard === other.wildcard);
}

/** `todo-dev` and `todo-prod` have the stem `todo`. */
export function stemOf(text: string | undefined, environment: string): string {
  // YAML reads an unquoted `2024` or `on` as something other than text.
  return String(text ?? "")
    .split("-")
    .filter((word) => word !== environment)
    .join("-");
}

const identityOf = ({ resource, environment }: RenderedResource): string => `${environment} ${keyOf(refOf(resource))}`;
const nameStem = ({ resource, environment }: RenderedResource): string => stemOf(resource.metadata.name, environment);
const namespaceStem = ({ resource, environment }: RenderedResource): string => stemOf(resource.metadata.namespace, environment);

/** The resources of `to` that are most like the source. */
export function closest(source: RenderedResource, from: EnvironmentIndex, to: EnvironmentIndex): RenderedResource[] {
  const isOnlyOne = (rendered: RenderedResource, { roots }: EnvironmentIndex): boolean =>
    resourcesIn([roots.get(rendered.sourceKey)], (other) => isSameKind(rendered, other)).length === 1;
  const related = resourcesIn(
    to.roots.values(),
    (other) => (sameName(source, other) || sameWildcard(source, other) || sameBase(source, other)) && isSameKind(source, other),
  );
  const relations: ((other: RenderedResource) => boolean)[] = [
    (other) => sameBase(source, other),
    (other) =>
      sameWildcard(source, other) &&
      (source.writtenName === other.writtenName || sameName(source, other) || (isOnlyOne(source, from) && isOnlyOne(other, to))),
    (other) => sameName(source, other),
  ];
  const tieBreakers: typeof relations = [
    (other) => sameName(source, other),
    (other) => sameNamespace(source, other),
    (other) => nameStem(source) === nameStem(other),
    (other) => namespaceStem(source) === namespaceStem(other),
  ];
  const best = relations.map((relation) => related.filter(relation)).find((found) => found.length > 0) ?? [];
  const tied = tieBreakers.reduce((left, prefers) => (left.some(prefers) ? left.filter(prefers) : left), best);
  // A resource that goes to several clusters is still one resource.
  return tied.filter((each) => tied.find((other) => identityOf(other) === identityOf(each)) === each);
}

/** What a promotion could change; more than one is ambiguous. A resource of the same name is left out if it is more like another team's. */
export function counterpartsOf(source: RenderedResource, from: EnvironmentIndex, to: EnvironmentIndex): RenderedResource[] {
  return closest(source, from, to).filter((other) => closest(other, to, from).some((each) => identityOf(each) === identityOf(source)));
}

/** Equal for a resource and its counterparts, and perhaps for other resources of the same name. */
export function counterpartGroupOf({ resource, wildcard, writtenName }: RenderedResource): string {
  return `${groupOf(resource.apiVersion)}/${resource.kind}/${wildcard ?? writtenName}`;
}

const distinctions: ((rendered: RenderedResource) => string)[] = [
  () => "",
  ({ writtenName }) => `/${writtenName}`,
  ({ writtenName, writtenNamespace, environment }) => `/${writtenName}/${stemOf(writtenNamespace, environment)}`,
  (rendered) => `/${nameStem(rendered)}/${namespaceStem(rendered)}`,
  ({ resource }) => `/${keyOf(refOf(resource))}`,
];

/** A key for each member of a group, which is equal for counterparts. It uses the least detail that tells apart the members in one environment. */
export function counterpartKeysOf(group: RenderedResource[]): string[] {
  const separates = (distinction: (rendered: RenderedResource) => string): boolean =>
    new Set(group.map((rendered) => `${rendered.environment} ${distinction(rendered)}`)).size === new Set(group.map(identityOf)).size;
  const distinction = distinctions.find(separates) ?? distinctions.at(-1)!;
  return group.map((rendered) => counterpartGroupOf(rendered) + distinction(rendered));
}
