import { refOf, type Resource } from "@/lib/model/resource";
import type { Declarations, Declared } from "@/lib/render/contract";

/** Each version may cost a build, and a cluster is seldom further behind. */
const maxVersions = 10;

/** What Git recently declared for a resource, which shows the fields that it has removed. */
export interface EarlierVersions {
  /** Newest first. They are those seen since the portal started, until `readHistory` adds the rest. */
  of(declared: Declared): Resource[];
  replace(previous: Declared, next: Declared): void;
  /** Reads Git once for each declaration. That is too slow to do for every resource. */
  readHistory(declared: Declared): Promise<void>;
}

export function createEarlierVersions(declarations?: Declarations): EarlierVersions {
  const versions = new WeakMap<Declared, Resource[]>();
  const readings = new WeakMap<Declared, Promise<void>>();
  const of = (declared: Declared): Resource[] => versions.get(declared) ?? [];

  async function read(declared: Declared): Promise<void> {
    const revisions = (await declarations?.history(declared.environment, refOf(declared.resource), { limit: maxVersions })) ?? [];
    // After a force-push, the cluster may run a version that the history no longer has.
    versions.set(declared, [...of(declared), ...revisions.flatMap(({ resource }) => resource ?? [])]);
  }

  return {
    of,
    replace: (previous, next) => void versions.set(next, [previous.resource, ...of(previous)].slice(0, maxVersions)),
    readHistory(declared) {
      if (!readings.has(declared)) {
        const reading = read(declared);
        readings.set(declared, reading);
        reading.catch(() => readings.delete(declared));
      }
      return readings.get(declared)!;
    },
  };
}
