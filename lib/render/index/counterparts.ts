import { groupOf, keyOf, refOf } from "@/lib/model/resource";
import { resourcesIn, type RenderedResource, type EnvironmentIndex } from "./render-index";

function isSameKind({ resource: one }: RenderedResource, { resource: other }: RenderedResource): boolean {
  return one.kind === other.kind && groupOf(one.apiVersion) === groupOf(other.apiVersion);
}

const sameName = (one: RenderedResource, other: RenderedResource): boolean => one.resource.metadata.name === other.resource.metadata.name;
const sameNamespace = (one: RenderedResource, other: RenderedResource): boolean =>
  one.resource.metadata.namespace === other.resource.metadata.namespace;
const sameHome = (one: RenderedResource, other: RenderedResource): boolean => one.home !== undefined && one.home === other.home;

/** Directories per resource may all be built on one template, which makes them no kin. */
function sameBase(one: RenderedResource, other: RenderedResource): boolean {
  const sameDocument = one.file === other.file && one.writtenName === other.writtenName && one.writtenNamespace === other.writtenNamespace;
  return sameDocument && (one.home === undefined || other.home === undefined || one.home === other.home);
}

/** `todo-dev` and `todo-prod` have the stem `todo`. */
function stemOf(text: string | undefined, environment: string): string {
  // YAML reads an unquoted `2024` or `on` as something other than text.
  return String(text ?? "")
    .split("-")
    .filter((word) => word !== environment)
    .join("-");
}

const nameStem = ({ resource, environment }: RenderedResource): string => stemOf(resource.metadata.name, environment);
const namespaceStem = ({ resource, environment }: RenderedResource): string => stemOf(resource.metadata.namespace, environment);

/** The resources of `to` that are most like the source. */
export function closest(source: RenderedResource, from: EnvironmentIndex, to: EnvironmentIndex): RenderedResource[] {
  const isOnlyOne = (placed: RenderedResource, { roots }: EnvironmentIndex): boolean =>
    resourcesIn([roots.get(placed.root)], (other) => isSameKind(placed, other)).length === 1;
  const kin = resourcesIn(
    to.roots.values(),
    (other) => (sameName(source, other) || sameHome(source, other) || sameBase(source, other)) && isSameKind(source, other),
  );
  const bonds: ((other: RenderedResource) => boolean)[] = [
    (other) => sameBase(source, other),
    (other) =>
      sameHome(source, other) &&
      (source.writtenName === other.writtenName || sameName(source, other) || (isOnlyOne(source, from) && isOnlyOne(other, to))),
    (other) => sameName(source, other),
  ];
  const tieBreakers: typeof bonds = [
    (other) => sameName(source, other),
    (other) => sameNamespace(source, other),
    (other) => nameStem(source) === nameStem(other),
    (other) => namespaceStem(source) === namespaceStem(other),
  ];
  const bonded = bonds.map((bond) => kin.filter(bond)).find((found) => found.length > 0) ?? [];
  return tieBreakers.reduce((left, prefers) => (left.some(prefers) ? left.filter(prefers) : left), bonded);
}

/** What a promotion could change; more than one is ambiguous. A namesake that is closer to another team's resource is left out. */
export function counterpartsOf(source: RenderedResource, from: EnvironmentIndex, to: EnvironmentIndex): RenderedResource[] {
  return closest(source, from, to).filter((other) => closest(other, to, from).includes(source));
}

/** Shared by a resource, its counterparts and perhaps their namesakes. */
export function familyOf({ resource, home, writtenName }: RenderedResource): string {
  return `${groupOf(resource.apiVersion)}/${resource.kind}/${home ?? writtenName}`;
}

const distinctions: ((placed: RenderedResource) => string)[] = [
  () => "",
  ({ writtenName }) => `/${writtenName}`,
  ({ writtenName, writtenNamespace, environment }) => `/${writtenName}/${stemOf(writtenNamespace, environment)}`,
  (placed) => `/${nameStem(placed)}/${namespaceStem(placed)}`,
  ({ resource }) => `/${keyOf(refOf(resource))}`,
];

/** The lineage of each member of a family: the least that tells apart those of one environment. */
export function lineagesOf(family: RenderedResource[]): string[] {
  const separates = (distinction: (placed: RenderedResource) => string): boolean =>
    new Set(family.map((placed) => `${placed.environment} ${distinction(placed)}`)).size === family.length;
  const distinction = distinctions.find(separates) ?? distinctions.at(-1)!;
  return family.map((placed) => familyOf(placed) + distinction(placed));
}
