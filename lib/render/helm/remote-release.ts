// What `helm template` needs for a release whose chart is not in the repository: an Application's, or a Flux HelmRelease's.
import { readManifests } from "@/lib/manifests/read";
import { isFluxRelease, isHelmValues, valueSourcesOf } from "@/lib/model/helm-values";
import { groupOf, isJsonObject, refOf, valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import { textAt } from "@/lib/syncers/spec";
import type { ComparedResource } from "../compare";
import type { Sync } from "../source";
import { argumentsFor } from "./template";
import { mergeValues, parameterPath, parameterValue, withParameter } from "./values";

export interface RemoteRelease {
  /** With its version, as a reference to an OCI registry. */
  chart?: string;
  /** Why its templates cannot be rendered. It completes a sentence after "because". */
  obstacle?: string;
  namespace?: string;
  args: string[];
  values: JsonObject;
}

type ChartSource = Pick<RemoteRelease, "chart" | "obstacle">;

/** A range of versions would need the list of tags, and could mean another chart by the time that it is applied. */
function chartAt(address: string, version = ""): ChartSource {
  const name = address
    .replace(/^oci:\/\//, "")
    .replace(/\/+(\.?$)/, "")
    .replace(/\/\/+/g, "/");
  if (version.startsWith("sha256:")) return { chart: `${name}@${version}` };
  // A tag cannot have a plus sign, so Helm writes it as an underscore.
  if (/^v?\d+\.\d+\.\d+([-+_][\w.+-]+)?$/.test(version)) return { chart: `${name}:${version.replaceAll("+", "_")}` };
  return { obstacle: `the chart ${name} is not pinned to one version` };
}

function ofApplication({ spec = {}, metadata }: Resource, sync: Sync): RemoteRelease {
  const { repositoryUrl = "", chart, revision, settings } = sync;
  const isInRegistry = repositoryUrl.startsWith("oci://") || !/:\/\/|@/.test(repositoryUrl);
  // An address with the scheme is that of the chart itself.
  const address = repositoryUrl.startsWith("oci://") ? repositoryUrl : `${repositoryUrl}/${chart}`;
  const source = isInRegistry
    ? chartAt(address, revision)
    : { obstacle: `the chart ${chart} is in neither the repository nor an OCI registry` };
  return { ...source, namespace: metadata.namespace, args: argumentsFor(settings, sync), values: spec };
}

function fluxChartOf({ spec, metadata }: Resource, beside: Resource[]): ChartSource {
  const chart = valueAt(spec, ["chart", "spec"]);
  const ref = valueAt(spec, ["chartRef"]) ?? valueAt(chart, ["sourceRef"]);
  const [kind, name, namespace = metadata.namespace] = ["kind", "name", "namespace"].map((key) => textAt(ref, key));
  const isIt = (each: Resource): boolean => each.kind === kind && each.metadata.name === name && each.metadata.namespace === namespace;
  const source = beside.find((each) => groupOf(each.apiVersion) === "source.toolkit.fluxcd.io" && isIt(each))?.spec;
  const url = textAt(source, "url") ?? "";
  if (!source && /^(OCI|Helm)Repository$/.test(kind ?? "")) return { obstacle: `its ${kind} ${name} is not rendered together with it` };
  if (!url.startsWith("oci://")) return { obstacle: "its chart is not in an OCI registry" };
  if (kind === "HelmRepository") return chartAt(`${url}/${textAt(chart, "chart")}`, textAt(chart, "version"));
  return chartAt(url, ["digest", "semver", "tag"].map((key) => textAt(source, "ref", key)).find(Boolean));
}

/** Flux merges each of `valuesFrom` in turn, and then `values`. */
function fluxValuesOf(release: Resource, beside: Resource[]): Pick<RemoteRelease, "values" | "obstacle"> {
  const found: Pick<RemoteRelease, "values" | "obstacle"> = { values: {} };
  for (const { kind, name, key, targetPath } of valueSourcesOf(release)) {
    const isIt = (each: Resource): boolean => each.metadata.name === name && each.metadata.namespace === release.metadata.namespace;
    const text = textAt(
      beside.find((each) => kind === "ConfigMap" && each.kind === kind && isIt(each)),
      "data",
      key,
    );
    const [document] = text === undefined || targetPath ? [] : readManifests(text).documents;
    if (text === undefined)
      found.obstacle ??= `it takes values from the ${kind} ${name}, which ${kind === "Secret" ? "is not read" : "is not rendered together with it"}`;
    else if (targetPath) found.values = withParameter(found.values, parameterPath(targetPath), parameterValue(text, false)) as JsonObject;
    else if (isJsonObject(document?.value)) found.values = mergeValues(found.values, document.value);
  }
  const own = valueAt(release.spec, ["values"]);
  return { ...found, values: mergeValues(found.values, isJsonObject(own) ? own : {}) };
}

function ofHelmRelease(release: Resource, beside: Resource[]): RemoteRelease {
  const { spec, metadata } = release;
  const target = textAt(spec, "targetNamespace");
  const [name, namespace] = [
    textAt(spec, "releaseName") ?? (target ? `${target}-${metadata.name}` : metadata.name),
    target ?? metadata.namespace,
  ];
  const [{ chart, obstacle: ofChart }, { values, obstacle }] = [fluxChartOf(release, beside), fluxValuesOf(release, beside)];
  const isAltered = valueAt(spec, ["postRenderers", 0]) ?? valueAt(spec, ["chart", "spec", "valuesFiles", 0]);
  return {
    chart,
    obstacle: ofChart ?? obstacle ?? (isAltered ? "it has postRenderers or valuesFiles" : undefined),
    namespace,
    args: [`--name-template=${name}`, ...(namespace ? [`--namespace=${namespace}`] : []), "--skip-tests"],
    values,
  };
}

/** Undefined for any other resource. `beside` is all that is rendered with it for the same cluster. */
export function remoteReleaseOf({ resource, source: { sync } }: ComparedResource, beside: Resource[]): RemoteRelease | undefined {
  if (isFluxRelease(refOf(resource))) return ofHelmRelease(resource, beside);
  return isHelmValues(refOf(resource)) && sync?.chart ? ofApplication(resource, sync) : undefined;
}
