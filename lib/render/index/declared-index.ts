import { deepEqual } from "fast-equals";
import type { Crd } from "@/lib/model/crd";
import { groupOf, keyOf, refOf, type ResourceRef } from "@/lib/model/resource";
import type { Declared } from "../contract";
import { familyOf, lineagesOf } from "./counterparts";
import { withEffectiveNamespace } from "../identity";
import type { RenderedResource, RenderIndex, Unit } from "./render-index";
import { yieldToEventLoop } from "../workspace";

export interface Delta {
  upserts: Declared[];
  removals: Declared[];
}

function addressOf(environment: string, ref: ResourceRef): string {
  return `${environment} ${keyOf(ref)}`;
}

/** The units of the one survey that the other does not have. */
function unitsOnlyIn(one: RenderIndex | undefined, other: RenderIndex | undefined): Unit[] {
  return (one?.environments ?? []).flatMap(({ environment, roots }) => {
    const otherRoots = other?.environments.find((each) => each.environment.name === environment.name)?.roots;
    const found: Unit[] = [];
    for (const [path, root] of roots === otherRoots ? [] : roots) {
      if (otherRoots?.get(path) === root) continue;
      const shared = new Set(otherRoots?.get(path)?.units);
      for (const unit of root.units) if (!shared.has(unit)) found.push(unit);
    }
    return found;
  });
}

/** A survey's resources by identity, kept up by the difference from one survey to the next. */
export class DeclaredIndex {
  private readonly declared = new Map<string, Declared>();
  /** Lineages are settled a family at a time, since a namesake's arrival can change them. */
  private readonly families = new Map<string, { members: RenderedResource[]; declared: Declared[] }>();
  /** The runners-up of identities that are declared more than once. */
  private readonly shadowed = new Map<string, Declared[]>();
  private survey?: RenderIndex;
  private rules = "";

  all(): Iterable<Declared> {
    return this.declared.values();
  }

  get(environment: string, ref: ResourceRef): Declared | undefined {
    return this.declared.get(addressOf(environment, ref));
  }

  /** Prepares at leisure. The function that it returns moves the index in one step. */
  async prepare(survey: RenderIndex, groups: string[], crds: Crd[]): Promise<() => Delta> {
    const environments = new Map(survey.environments.map(({ environment }) => [environment.name, environment]));
    const rules = JSON.stringify([
      groups,
      crds.map(({ metadata, spec }) => [metadata.name, spec.scope]),
      [...environments.values()].map(({ namespaces }) => namespaces),
    ]);
    const isAfresh = rules !== this.rules;
    const gone = new Set(unitsOnlyIn(this.survey, isAfresh ? undefined : survey).flatMap(({ placed }) => placed));
    const come = unitsOnlyIn(survey, isAfresh ? undefined : this.survey).flatMap(({ placed }) => placed);

    const touched = new Map<string, { members: RenderedResource[]; declared: Declared[] }>();
    const membersBeside = (placed: RenderedResource): RenderedResource[] => {
      const name = familyOf(placed);
      if (!touched.has(name))
        touched.set(name, { members: this.families.get(name)?.members.filter((member) => !gone.has(member)) ?? [], declared: [] });
      return touched.get(name)!.members;
    };
    gone.forEach(membersBeside);
    for (const placed of come) if (groups.includes(groupOf(placed.resource.apiVersion))) membersBeside(placed).push(placed);
    for (const family of touched.values()) {
      await yieldToEventLoop();
      const lineages = lineagesOf(family.members);
      family.declared = family.members.map(({ environment, file, root, resource }, index) => {
        return {
          environment,
          resource: withEffectiveNamespace(resource, environments.get(environment)!, crds),
          file,
          root,
          lineage: lineages[index]!,
        };
      });
    }

    return () => {
      [this.survey, this.rules] = [survey, rules];
      return this.replace(touched);
    };
  }

  private replace(families: DeclaredIndex["families"]): Delta {
    const claims = new Map<string, Declared[]>();
    const claimsTo = ({ environment, resource }: Declared): Declared[] => {
      const address = addressOf(environment, refOf(resource));
      const holder = this.declared.get(address);
      if (!claims.has(address)) claims.set(address, holder ? [holder, ...(this.shadowed.get(address) ?? [])] : []);
      return claims.get(address)!;
    };
    for (const [name, family] of families) {
      const earlier = this.families.get(name)?.declared ?? [];
      for (const old of earlier) claimsTo(old).splice(claimsTo(old).indexOf(old), 1);
      // What has not changed keeps its identity, and so is not announced again.
      family.declared = family.declared.map((declared) => {
        const holder = this.get(declared.environment, refOf(declared.resource));
        return holder && earlier.includes(holder) && !claimsTo(declared).includes(holder) && deepEqual(holder, declared)
          ? holder
          : declared;
      });
      for (const declared of family.declared) claimsTo(declared).push(declared);
      if (family.members.length > 0) this.families.set(name, family);
      else this.families.delete(name);
    }

    const delta: Delta = { upserts: [], removals: [] };
    for (const [address, [holder, ...others]] of claims) {
      const old = this.declared.get(address);
      if (others.length > 0) this.shadowed.set(address, others);
      else this.shadowed.delete(address);
      if (holder) this.declared.set(address, holder);
      else this.declared.delete(address);
      if (holder !== old) (holder ? delta.upserts : delta.removals).push((holder ?? old)!);
    }
    return delta;
  }
}
