import { builtInCrd } from "@/lib/config/built-in-crd";
import { builtInIndex, builtInKind } from "@/lib/config/built-in-kinds";
import type { Crd } from "@/lib/model/crd";
import { findKindSchema, kindSchemaOfCrd, kindSchemasOfOpenApi, type KindSchema } from "@/lib/model/kind-schema";
import { apiVersionOf, groupOf, type Json } from "@/lib/model/resource";
import { crdsDefinedBy } from "@/lib/model/xrd";
import { closestMatch } from "@/lib/validation/plain-messages";
import type { SchemaSource } from "../schema/source";
import type { FindingFacts } from "./findings";

function isNativeGroup(group: string): boolean {
  return !group.includes(".") || /^(\w+|rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io$/.test(group);
}

/** Finds a kind's schema: first among the definitions, then in the cluster or its saved copy, and last among those that ship with Slipway. */
export class KindLookup {
  private readonly ownCrds: Crd[];

  constructor(
    definitions: Json[],
    private readonly source?: SchemaSource,
  ) {
    this.ownCrds = definitions.flatMap(crdsDefinedBy);
  }

  async find(apiVersion: string, kind: string): Promise<KindSchema | undefined> {
    const group = groupOf(apiVersion);
    const definesKind = ({ spec }: Crd): boolean => spec.group === group && spec.names.kind === kind;
    const crd = this.ownCrds.find(definesKind) ?? (await this.otherCrds(group)).find(definesKind);
    if (crd) return kindSchemaOfCrd(crd);
    if (this.knowsCluster) return findKindSchema(await this.clusterKinds(apiVersion), { group, kind });
    const names = builtInIndex().kinds.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
    return names && builtInKind(names);
  }

  /** What to report for a kind that `find` does not know. */
  async explainMissing(apiVersion: string, kind: string, isAllowed: boolean | undefined): Promise<FindingFacts> {
    const cause = `There is no schema for ${kind} in ${apiVersion}`;
    const suggestion = await this.suggest(apiVersion, kind);
    if (suggestion) return { severity: "error", reason: "UnknownKind", plain: `${cause}. Did you mean "${suggestion}"?` };
    const remedy =
      isNativeGroup(groupOf(apiVersion)) && !this.knowsCluster
        ? `Kubernetes ${builtInIndex().kubernetes} does not serve it by default. If your cluster does, save its schemas with \`slipway schema\``
        : "Pass its CRD with --crds, or save the cluster's with `slipway schema`";
    const plain = `${cause}, so it is not checked. ${remedy}.${isAllowed ? "" : " --allow-missing-schemas lets it through."}`;
    return { severity: isAllowed ? "unchecked" : "error", reason: "NoSchema", plain };
  }

  /** A cluster may be older or newer than the shipped schemas, so none of those is used beside its own. */
  private get knowsCluster(): boolean {
    return Boolean(this.source?.apiVersions.length);
  }

  private async otherCrds(group: string): Promise<Crd[]> {
    return [...((await this.source?.crdsOf(group)) ?? []), ...(isNativeGroup(group) ? [] : [builtInCrd()])];
  }

  private async kindsServedIn(apiVersion: string): Promise<string[]> {
    const kinds = this.knowsCluster
      ? await this.clusterKinds(apiVersion)
      : builtInIndex().kinds.filter((each) => apiVersionOf(each) === apiVersion);
    return kinds.map(({ kind }) => kind);
  }

  private async clusterKinds(apiVersion: string): Promise<KindSchema[]> {
    const { source } = this;
    return source?.apiVersions.includes(apiVersion) ? kindSchemasOfOpenApi(await source.definitions(apiVersion), apiVersion) : [];
  }

  /** The `kind` or `apiVersion` line that the author probably meant. */
  private async suggest(apiVersion: string, kind: string): Promise<string | undefined> {
    const group = groupOf(apiVersion);
    const crds = [...this.ownCrds, ...(await this.otherCrds(group)), builtInCrd()];
    const similarKind = closestMatch(kind, [
      ...crds.filter(({ spec }) => spec.group === group).map(({ spec }) => spec.names.kind),
      ...(await this.kindsServedIn(apiVersion)),
    ]);
    if (similarKind) return `kind: ${similarKind}`;
    const inSimilarGroup = crds.find(({ spec }) => spec.names.kind === kind && (group === "" || closestMatch(group, [spec.group])))?.spec;
    if (inSimilarGroup) return `apiVersion: ${inSimilarGroup.group}/${inSimilarGroup.versions.find(({ served }) => served)?.name}`;
    // Native kinds have moved between groups over the years, but custom kinds with one name in two groups are unrelated.
    const served = this.knowsCluster ? this.source!.apiVersions : builtInIndex().kinds.map(apiVersionOf);
    for (const version of isNativeGroup(group) ? served.toReversed() : []) {
      if (isNativeGroup(groupOf(version)) && (await this.kindsServedIn(version)).includes(kind)) return `apiVersion: ${version}`;
    }
    return undefined;
  }
}
