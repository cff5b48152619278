import { deepEqual } from "fast-equals";
import { withoutHash } from "@/lib/model/generated-name";
import type { KindSchema } from "@/lib/model/kind-schema";
import { groupOf, keyOf, refOf, type ResourceRef } from "@/lib/model/resource";
import type { Declared } from "../contract";
import { withEffectiveNamespace } from "../identity";
import { isGenerated } from "../kustomize/generated-names";
import { yieldToEventLoop } from "../yield";
import { counterpartGroupOf, counterpartKeysOf } from "./counterparts";
import { withoutOverridden, type RenderedResource, type RenderIndex, type Unit } from "./render-index";

export interface Delta {
  upserts: Declared[];
  removals: Declared[];
}

function addressOf(environment: string, ref: ResourceRef): string {
  return `${environment} ${keyOf(ref)}`;
}

/** The units that one index has and the other does not. */
export function unitsOnlyIn(one: RenderIndex | undefined, other: RenderIndex | undefined): Unit[] {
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

/** The resources of a render index by identity, updated from the difference between one index and the next. */
export class DeclaredIndex {
  private readonly declared = new Map<string, Declared>();
  /** Counterpart keys are computed for a whole group, since a new resource of the same name can change the others' keys. */
  private readonly counterpartGroups = new Map<string, { members: RenderedResource[]; declared: Declared[] }>();
  /** The further declarations of each identity that is declared more than once. */
  private readonly shadowed = new Map<string, Declared[]>();
  /** The generated resources, by their addresses without the hash. */
  private readonly generated = new Map<string, Declared>();
  private renderIndex?: RenderIndex;
  private rules = "";

  all(): Iterable<Declared> {
    return this.declared.values();
  }

  get(environment: string, ref: ResourceRef): Declared | undefined {
    const address = addressOf(environment, ref);
    return this.declared.get(address) ?? (withoutHash(address) === address ? undefined : this.generated.get(withoutHash(address)));
  }

  /** Does the slow work first. The function that it returns then updates the index in one step. */
  async prepare(renderIndex: RenderIndex, groups: string[], kinds: KindSchema[]): Promise<() => Delta> {
    const environments = new Map(renderIndex.environments.map(({ environment }) => [environment.name, environment]));
    const rules = JSON.stringify([
      groups,
      kinds.map(({ group, kind, namespaced }) => [group, kind, namespaced]),
      [...environments.values()].map(({ namespaces }) => namespaces),
    ]);
    const startsOver = rules !== this.rules;
    const removed = new Set(unitsOnlyIn(this.renderIndex, startsOver ? undefined : renderIndex).flatMap(({ resources }) => resources));
    const added = unitsOnlyIn(renderIndex, startsOver ? undefined : this.renderIndex).flatMap(({ resources }) => resources);

    const touched = new Map<string, { members: RenderedResource[]; declared: Declared[] }>();
    const membersBeside = (rendered: RenderedResource): RenderedResource[] => {
      const name = counterpartGroupOf(rendered);
      if (!touched.has(name))
        touched.set(name, {
          members: this.counterpartGroups.get(name)?.members.filter((member) => !removed.has(member)) ?? [],
          declared: [],
        });
      return touched.get(name)!.members;
    };
    removed.forEach(membersBeside);
    for (const rendered of added) if (groups.includes(groupOf(rendered.resource.apiVersion))) membersBeside(rendered).push(rendered);
    for (const group of touched.values()) {
      await yieldToEventLoop();
      const applied = withoutOverridden(group.members);
      const keys = counterpartKeysOf(applied);
      group.declared = applied.map((rendered, index) => {
        const { environment, file, root, sourceKey, syncer, resource, unknownFields, release, releaseName } = rendered;
        return {
          environment,
          resource: withEffectiveNamespace(resource, environments.get(environment)!, kinds),
          file,
          root,
          sourceKey,
          ...(syncer && { syncer }),
          ...(unknownFields && { unknownFields }),
          ...(release && { release }),
          ...(releaseName && { releaseName }),
          ...(isGenerated(rendered) && { isGenerated: true }),
          lineage: keys[index]!,
        };
      });
    }

    return () => {
      [this.renderIndex, this.rules] = [renderIndex, rules];
      return this.replace(touched);
    };
  }

  private replace(counterpartGroups: DeclaredIndex["counterpartGroups"]): Delta {
    const claims = new Map<string, Declared[]>();
    const claimsTo = ({ environment, resource }: Declared): Declared[] => {
      const address = addressOf(environment, refOf(resource));
      const holder = this.declared.get(address);
      if (!claims.has(address)) claims.set(address, holder ? [holder, ...(this.shadowed.get(address) ?? [])] : []);
      return claims.get(address)!;
    };
    for (const [name, group] of counterpartGroups) {
      const earlier = this.counterpartGroups.get(name)?.declared ?? [];
      for (const old of earlier) claimsTo(old).splice(claimsTo(old).indexOf(old), 1);
      // What has not changed keeps its identity, and so is not announced again.
      group.declared = group.declared.map((declared) => {
        const holder = this.get(declared.environment, refOf(declared.resource));
        return holder && earlier.includes(holder) && !claimsTo(declared).includes(holder) && deepEqual(holder, declared)
          ? holder
          : declared;
      });
      for (const declared of group.declared) claimsTo(declared).push(declared);
      if (group.members.length > 0) this.counterpartGroups.set(name, group);
      else this.counterpartGroups.delete(name);
    }

    const delta: Delta = { upserts: [], removals: [] };
    for (const [address, [holder, ...others]] of claims) {
      const old = this.declared.get(address);
      if (others.length > 0) this.shadowed.set(address, others);
      else this.shadowed.delete(address);
      if (holder) this.declared.set(address, holder);
      else this.declared.delete(address);
      if (holder?.isGenerated) this.generated.set(withoutHash(address), holder);
      else if (this.generated.get(withoutHash(address)) === old) this.generated.delete(withoutHash(address));
      if (holder !== old) (holder ? delta.upserts : delta.removals).push((holder ?? old)!);
    }
    return delta;
  }
}
