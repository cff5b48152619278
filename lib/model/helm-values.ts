import { groupOf, refOf, valueAt, type JsonObject, type Path, type Resource, type ResourceRef } from "./resource";

/** The values of a Helm release that Argo CD renders, as a resource. No cluster has this kind. */
export const helmValuesKind = { group: "slipway.internal", kind: "HelmValues" } as const;
export const helmValuesApiVersion = `${helmValuesKind.group}/v1`;

type KindRef = Pick<ResourceRef, "group" | "kind">;

export function isHelmValues({ group, kind }: KindRef): boolean {
  return kind === helmValuesKind.kind && group === helmValuesKind.group;
}

export function isFluxRelease({ group, kind }: KindRef): boolean {
  return kind === "HelmRelease" && group === "helm.toolkit.fluxcd.io";
}

/** Where a resource has a Helm release's values, if it is one. */
export function helmValuesPathOf(resource: Resource): Path | undefined {
  const ref = refOf(resource);
  return isHelmValues(ref) ? ["spec"] : isFluxRelease(ref) ? ["spec", "values"] : undefined;
}

/** The kinds of `apps/v1` that keep pods running, with their plurals. A release's health is theirs. */
export const workloadKinds = new Map([
  ["Deployment", "deployments"],
  ["StatefulSet", "statefulsets"],
  ["DaemonSet", "daemonsets"],
]);

export function isWorkload({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): boolean {
  return workloadKinds.has(kind) && groupOf(apiVersion) === "apps";
}

/** What shows whether a cluster has one version of a HelmValues. */
export interface ReleaseOutline {
  /** The settings of the Application's source, which may hold values. */
  settings: JsonObject;
  /** Whether its chart or some of its values are files of the repository. */
  readsFiles: boolean;
  /** Those that the chart makes. They are unknown when the chart is not at hand. */
  workloads?: Resource[];
}

/** One entry of a HelmRelease's `valuesFrom`. */
export interface ValueSource {
  kind: string;
  name: string;
  key: string;
  /** With this, the key holds one value and not a document of them. */
  targetPath?: string;
}

export function valueSourcesOf(release: Resource): ValueSource[] {
  const entries = isFluxRelease(refOf(release)) ? release.spec?.valuesFrom : undefined;
  return (Array.isArray(entries) ? entries : []).map((entry) => {
    const text = (key: string): string => String(valueAt(entry, [key]) ?? "");
    return { kind: text("kind"), name: text("name"), key: text("valuesKey") || "values.yaml", targetPath: text("targetPath") || undefined };
  });
}

/** Gives the archive of a chart in an OCI registry, or why it cannot be had, as a part of a sentence. */
export type ChartPuller = (reference: string) => Promise<{ archive?: Buffer; problem?: string }>;
