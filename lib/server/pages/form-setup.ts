import type { OfferedKind } from "@/lib/catalog/contract";
import { pathsOf, type Environment } from "@/lib/config/platform-config";
import type { EnvironmentChoice, FormSetup } from "@/lib/fields/form-setup";
import { microserviceCrdName, type CrdVersion } from "@/lib/model/crd";
import { isPortalError } from "@/lib/model/errors";
import { kindSchemaOfCrd, type KindSchema } from "@/lib/model/kind-schema";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import { portal } from "../current";
import { apiVersionIn, catalogRevision } from "./offered-kinds";

/** This is long enough for cached access reviews. Without a limit, a frozen connection would hold up the page. */
const unreachableTimeoutMs = 250;

async function choiceFor(
  user: User,
  { group, kind, namespaced, crd }: OfferedKind,
  environment: Environment,
): Promise<EnvironmentChoice[]> {
  const { catalog } = portal();
  const mayPropose = (namespace: string): Promise<boolean> =>
    catalog.allows(user, "propose", { environment: environment.name, group, kind, namespace });
  const anywhere = await mayPropose("");
  const known = namespaced ? catalog.namespaces(environment) : [];
  const allowed = await Promise.all(known.map(({ name }) => anywhere || mayPropose(name)));
  const namespaces = known.filter((_namespace, index) => allowed[index]);
  if (!anywhere && namespaces.length === 0) return [];

  const { addOns: _onServerOnly, ...admission } = catalog.admission(environment);
  const visible = (name?: string): boolean => anywhere || namespaces.some((namespace) => namespace.name === name);
  // A binding with no namespace for its parameters uses each resource's own, so other teams' parameters need not reach the browser.
  const shared = new Set(admission.bindings.map(({ spec }) => (spec?.paramRef as { namespace?: string } | undefined)?.namespace));
  const params = admission.params.filter(({ metadata: { namespace } }) => !namespace || shared.has(namespace) || visible(namespace));
  const hasNoGlobs = environment.namespaces?.every((name) => /^[a-z\d-]+$/.test(name)) ?? false;
  return [
    {
      name: environment.name,
      path: pathsOf(environment)[0] ?? "",
      namespaces,
      allowsOtherNamespaces: anywhere && !hasNoGlobs,
      unservedFields: crd?.metadata.name === microserviceCrdName ? catalog.servicePlatform(environment).unservedFields : undefined,
      admission: { ...admission, params, namespaces: admission.namespaces.filter(({ metadata }) => visible(metadata.name)) },
    },
  ];
}

/** If a cluster cannot review access, only its own environments are left out. If that leaves none, its error is thrown. */
async function choicesFor(user: User, kind: OfferedKind, environments: Environment[]): Promise<EnvironmentChoice[]> {
  const unreachable = portal().catalog.unreachable();
  const asked = environments.map((environment) => choiceFor(user, kind, environment));
  const answers = environments.map(({ name }, index) => {
    const answer = asked[index]!.catch((error: unknown) => (isPortalError(error, "unavailable") ? [] : Promise.reject(error)));
    return unreachable.includes(name) ? withTimeout(unreachableTimeoutMs, answer, []) : answer;
  });
  const choices = (await Promise.all(answers)).flat();
  return choices.length > 0 ? choices : (await Promise.all(asked)).flat();
}

function schemaInVersion({ group, kind, plural, namespaced, crd, openApi }: OfferedKind, version: CrdVersion): KindSchema {
  if (crd) return kindSchemaOfCrd({ ...crd, spec: { group, scope: crd.spec.scope, names: crd.spec.names, versions: [version] } });
  return openApi ? { group, kind, plural, namespaced, openApi } : { group, kind, plural, namespaced };
}

/** Loads what the form needs, limited to what the user may see and propose. `only` restricts the form to one environment. */
export async function loadFormSetup(user: User, kind: OfferedKind, version: CrdVersion, only?: string): Promise<FormSetup> {
  const { catalog, repository, registries } = portal();
  const { titles, descriptions, order, first, images, presets } = kind.hints;
  const environments = catalog.config().environments.filter(({ name }) => only === undefined || name === only);
  return {
    kindSchema: schemaInVersion(kind, version),
    version: version.name,
    hints: { titles, descriptions, order, first, images },
    presets,
    environments: await choicesFor(user, kind, environments),
    offered: catalog
      .kinds()
      .flatMap((each) => each.versions.map((served) => ({ apiVersion: apiVersionIn(each, served), kind: each.kind }))),
    registries: registries.hosts,
    repository: repository && { name: repository.name, url: repository.url },
    user: user.name,
    revision: catalogRevision(),
  };
}
