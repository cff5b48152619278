// Someone has to apply the first syncer by hand. These are the places that they may have applied.
import { posix } from "node:path";
import { childPath, isInside } from "@/lib/model/paths";
import { directorySource, sourceOf, type Source } from "../source";
import { filesWith, kustomizationIn, referrersOf, type Scan } from "./scan";

const notDeployed = /(^|\/)(\.[^/]+|examples?|samples?|docs?|archived?|deprecated|tests?data|fixtures)\/|^(tests|hack)\//;

export interface Candidate {
  /** A file of manifests, a kustomization's directory or a chart's. */
  path: string;
  source: Source;
}

/** Whether the path is passed over unless `slipway.yaml` names it as an entry point. */
export function looksUndeployed(path: string): boolean {
  return notDeployed.test(`${path}/`);
}

function chartHolding(scan: Scan, file: string): string | undefined {
  const chart = /^(?:(.*)\/)?templates\//.exec(file);
  const directory = chart?.[1] ?? ".";
  return chart && scan.has(childPath(directory, "Chart.yaml")) ? directory : undefined;
}

/** A chart that was installed by hand is rendered with its own values, as if an Application without settings read it. */
function chartSource(path: string): Source {
  const syncer = { tool: "Argo CD", kind: "Application", namespace: "", name: "release" } as const;
  return sourceOf({ syncer, path, recurses: false, remote: false, settings: {}, settingsPath: [], entryPoint: path, cluster: path });
}

/** Files come first, since they are read without building. `bearing` are the paths that may render a syncer. */
export function candidatesIn(scan: Scan, bearing: Set<string>, named: string[]): { files: Candidate[]; directories: Candidate[] } {
  const isEligible = (path: string): boolean =>
    (!looksUndeployed(path) || named.some((each) => isInside(each, path))) && referrersOf(scan, path, "includes").length === 0;
  const written = filesWith(scan, "hasSyncer");
  const files = written.filter((file) => chartHolding(scan, file) === undefined && referrersOf(scan, file, "loads").length === 0);
  const charts = [...new Set(written.flatMap((file) => chartHolding(scan, file) ?? []))];
  const kustomizations = [...bearing].filter((path) => kustomizationIn(scan, path)?.isComponent === false);
  return {
    files: files.filter(isEligible).map((path) => ({ path, source: directorySource(posix.dirname(path)) })),
    directories: [
      ...kustomizations.filter(isEligible).map((path) => ({ path, source: directorySource(path) })),
      ...charts.filter(isEligible).map((path) => ({ path, source: chartSource(path) })),
    ],
  };
}
