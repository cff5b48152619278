// No cluster stores a HelmValues. This works out which of its versions in Git a cluster has, so that a change to it can be followed.
import { deepEqual } from "fast-equals";
import { commitNamed } from "@/lib/git/git";
import { assessApplication, hasSyncedSettings } from "@/lib/health/argo-cd";
import { arrivedVersion, changesWorkloads, type ReleaseVersion } from "@/lib/health/release";
import { refOf, valueAt, type Json, type Resource } from "@/lib/model/resource";
import type { Log } from "@/lib/model/runtime";
import type { Declarations, Declared } from "@/lib/render/contract";
import type { Observation } from "./contract";
import { liveWorkload } from "./releases";
import type { StatusEntry } from "./status-entry";

/** Each version may cost a run of helm, and a cluster is seldom further behind. */
const mostVersions = 5;

interface History {
  versions: (ReleaseVersion | undefined)[];
  /** The values at each commit that the Application has synced. */
  synced: (Json | undefined)[];
}

interface Reading {
  declared: Declared;
  /** Changes with the Application's commits and with main, which may bring one of them. */
  key: string;
  versions: Promise<History["versions"]>;
  done: Promise<void>;
  /** Until `done`, that of the reading before, which is still true of the versions that it has. */
  history?: History;
}

function commitsOf(application: Resource | undefined): string[] {
  const revisions = ["revision", "revisions"].flatMap((key) => valueAt(application?.status, ["sync", key]) ?? []);
  return revisions.map(String).filter((revision) => /^[\da-f]{40,64}$/.test(revision));
}

/** Git is read on demand, and `onChange` is called after that. */
export function createReleaseObserver(
  declarations: Declarations,
  log: Log,
  onChange: (entry: StatusEntry) => void,
): (entry: StatusEntry) => Observation {
  const readings = new Map<string, Reading>();

  async function versionsOf(declared: Declared): Promise<History["versions"]> {
    const [{ environment }, ref] = [declared, refOf(declared.resource)];
    const versions: History["versions"] = [declared];
    for (const { commit, action } of await declarations.history(environment, ref, { limit: mostVersions })) {
      if (action !== "update") return [...versions, undefined];
      const parent = await commitNamed(declarations.repository.gitDir, `${commit}^`);
      versions.push(await declarations.find(environment, ref, parent!));
    }
    return versions;
  }

  function readingOf(entry: StatusEntry): Reading {
    const [declared, commits, last] = [entry.declared!, commitsOf(entry.release?.application), readings.get(entry.key)];
    const key = commits.length > 0 ? [...commits, declarations.state().commit].join() : "";
    if (last?.declared === declared && last.key === key) return last;
    const versions = last?.declared === declared ? last.versions : versionsOf(declared);
    // A commit of a chart's own repository is not one of this repository.
    const finding = commits.map((commit) =>
      declarations.find(declared.environment, refOf(declared.resource), commit).catch(() => undefined),
    );
    const done = Promise.all([versions, Promise.all(finding)]).then(
      ([all, synced]) => {
        reading.history = { versions: all, synced: synced.flatMap((found) => (found ? [found.resource.spec] : [])) };
        onChange(entry);
      },
      (error: unknown) => {
        readings.delete(entry.key);
        log.warn({ err: error }, "a release's history could not be read");
      },
    );
    // What the Application had synced before says nothing about the commits that it names now.
    const reading: Reading = { declared, key, versions, done, history: last?.history && { ...last.history, synced: [] } };
    readings.set(entry.key, reading);
    return reading;
  }

  return (entry) => {
    const { history, done: reading } = readingOf(entry);
    if (!history)
      return {
        connection: "unreachable",
        unwatchedBecause: "Its history is still being read.",
        health: "unknown",
        observed: false,
        reading,
      };
    const { application, assessment } = entry.release!;
    const isSynced = ({ resource, release }: ReleaseVersion): boolean =>
      Boolean(application && release && hasSyncedSettings(application, release.settings)) &&
      (!release!.readsFiles || history.synced.some((values) => deepEqual(values, resource.spec)));
    const { envKind, item } = entry;
    const arrived = arrivedVersion({ ...history, isSynced, live: (workload) => liveWorkload({ ...item, envKind }, workload) });
    const [newest, earlier] = history.versions;
    const isBlind = !application && arrived !== newest && !changesWorkloads(newest!, earlier);
    const why = newest!.release?.workloads ? "Its values add or change no workload" : "Its chart is not at hand";
    // With no rendered workloads to compare, those that were last seen may be from before the sync. Argo CD's view is from after it.
    const isTooEarly = application && !arrived?.release?.workloads && assessment.health === "ready";
    const { health, observed, message } = isTooEarly ? assessApplication(application) : assessment;
    return {
      connection: "live",
      unwatchedBecause: isBlind ? `${why}, and its Application is in no cluster that the portal watches.` : undefined,
      object: arrived?.resource,
      health,
      observed,
      cause: message,
      reading,
    };
  };
}
