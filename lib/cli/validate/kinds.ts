import { isCrd, type Crd } from "@/lib/model/crd";
import { groupOf, type Json } from "@/lib/model/resource";
import type { Admission, Validate } from "@/lib/model/verdict";
import { findKindSchema, kindSchemaOfCrd, kindSchemasOfOpenApi, type KindSchema } from "@/lib/model/kind-schema";
import { compileValidator } from "@/lib/validation/validator";
import { nearest } from "@/lib/validation/plain";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { definitionNamesByKind } from "@/lib/model/openapi";
import type { SchemaSource } from "../schema/source";

export interface Kind {
  validate: Validate;
  /** Absent for a kind that is known only by its OpenAPI. */
  crd?: Crd;
}

/** Finds each kind's schema: among the definitions, else in the cluster or its saved copy, else built in. */
export class Kinds {
  private readonly crds: Crd[];
  private readonly builtIn = builtInCrd();

  constructor(
    definitions: Json[],
    private readonly admission?: Admission,
    private readonly source?: SchemaSource,
  ) {
    this.crds = (definitions as unknown[]).filter(isCrd);
  }

  async find(apiVersion: string, kind: string): Promise<Kind | undefined> {
    const group = groupOf(apiVersion);
    const isIt = ({ spec }: Crd): boolean => spec.group === group && spec.names.kind === kind;
    const crd = this.crds.find(isIt) ?? (await this.source?.crdsOf(group))?.find(isIt) ?? [this.builtIn].find(isIt);
    const schema = crd ? kindSchemaOfCrd(crd) : findKindSchema(await this.openApiKinds(apiVersion), { group, kind });
    return schema && { crd, validate: await compileValidator(schema, this.admission) };
  }

  private async openApiKinds(apiVersion: string): Promise<KindSchema[]> {
    return this.source?.apiVersions.includes(apiVersion) ? kindSchemasOfOpenApi(await this.source.definitions(apiVersion), apiVersion) : [];
  }

  /** What a kind that was not found may have been meant as. */
  async suggest(apiVersion: string, kind: string): Promise<string | undefined> {
    const { source } = this;
    const group = groupOf(apiVersion);
    const crds = [...this.crds, ...((await source?.crdsOf(group)) ?? []), this.builtIn];
    const served = async (version: string): Promise<string[]> =>
      source?.apiVersions.includes(version) ? [...definitionNamesByKind(await source.definitions(version), version).keys()] : [];
    const close = nearest(kind, [
      ...crds.filter(({ spec }) => spec.group === group).map(({ spec }) => spec.names.kind),
      ...(await served(apiVersion)),
    ]);
    if (close) return `kind: ${close}`;
    const namesake = crds.find(({ spec }) => spec.names.kind === kind && (group === "" || nearest(group, [spec.group])));
    if (namesake) return `apiVersion: ${namesake.spec.group}/${namesake.spec.versions.find((version) => version.served)?.name}`;
    // Native kinds have moved between groups, whereas a custom kind's namesake in another group is another thing.
    for (const version of isNativeGroup(group) ? (source?.apiVersions ?? []) : []) {
      if (isNativeGroup(groupOf(version)) && (await served(version)).includes(kind)) return `apiVersion: ${version}`;
    }
    return undefined;
  }
}

export function isNativeGroup(group: string): boolean {
  return !group.includes(".") || /^(\w+|rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io$/.test(group);
}
