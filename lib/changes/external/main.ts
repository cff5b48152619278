// Main as reviews see it, and whether a move of main can have changed one.
import type { PlatformConfig } from "@/lib/config/platform-config";
import { microserviceCrdName } from "@/lib/model/crd";
import { isInside } from "@/lib/model/paths";
import type { Definitions } from "@/lib/render/contract";
import { unitsOnlyIn } from "@/lib/render/index/declared-index";
import type { RenderIndex } from "@/lib/render/index/render-index";
import type { Parts } from "../parts";
import type { TreeReview } from "../review/contract";
import { identityOf } from "../track/reprove";

export interface Main {
  commit: string;
  index: RenderIndex;
  config: PlatformConfig;
  definitions: Definitions;
  /** Changes with the settings, the kinds on offer and the policies, wherever they come from. */
  rules: string;
}

/** Undefined while the index, the definitions and the catalog are not all at one commit. */
export function mainOf({ declarations, catalog }: Parts): Main | undefined {
  const [{ commit }, index, definitions] = [declarations.state(), declarations.repository.latest, declarations.definitions()];
  if (!commit || !index || !definitions?.config || definitions.commit !== commit || catalog.loading()) return undefined;
  const config = catalog.config();
  const offersServices = catalog.kinds().some(({ crd }) => crd?.metadata.name === microserviceCrdName);
  const ofEnvironments = config.environments.flatMap((each) => [
    catalog.admission(each),
    ...(offersServices ? [catalog.servicePlatform(each)] : []),
  ]);
  const rules = [config, catalog.kinds(), ...ofEnvironments].map(identityOf).join();
  return { commit, index, config, definitions, rules };
}

/** What differs between two indexes of main. */
interface Move {
  paths: Set<string>;
  addsFiles: boolean;
  /** The units that render otherwise, and the files that they now read. */
  units: Set<string>;
  inputs: Set<string>;
  /** It was a force-push, or changed a syncer, a CRD or a policy. */
  touchesAll: boolean;
}

async function moveBetween({ mirror }: Parts, from: Main, to: Main): Promise<Move> {
  const files = await to.index.tree.differencesFrom(from.index.tree);
  const units = unitsOnlyIn(to.index, from.index);
  const isRule = (path: string): boolean => [...to.config.crds, ...to.config.policies].some((folder) => isInside(folder, path));
  return {
    paths: new Set(files.map(({ path }) => path)),
    addsFiles: files.some(({ before }) => !before),
    units: new Set(units.map(({ path }) => path)),
    inputs: new Set(units.flatMap((unit) => unit.files)),
    touchesAll:
      from.index.discovery.syncs !== to.index.discovery.syncs ||
      files.some(({ path }) => isRule(path)) ||
      !(await mirror.isAncestor(from.commit, to.commit)),
  };
}

export type Reads = Pick<TreeReview, "paths" | "units" | "inputs" | "hasFailure">;

/** Returns a function that tells whether a review still stands. One move is worked out once for all reviews, and nothing is rendered. */
export function createMoves(parts: Parts): (reads: Reads, from: Main, to: Main) => Promise<boolean> {
  const known = new WeakMap<RenderIndex, WeakMap<RenderIndex, Move>>();
  return async ({ paths, units, inputs, hasFailure }, from, to) => {
    if (from.rules !== to.rules) return false;
    if (from.index === to.index) return true;
    if (!known.has(to.index)) known.set(to.index, new WeakMap());
    const move = known.get(to.index)!.get(from.index) ?? (await moveBetween(parts, from, to));
    known.get(to.index)!.set(from.index, move);
    return !(
      move.touchesAll ||
      (hasFailure && move.addsFiles) ||
      paths.some((path) => move.paths.has(path) || move.inputs.has(path)) ||
      inputs.some((path) => move.paths.has(path)) ||
      units.some((path) => move.units.has(path))
    );
  };
}
