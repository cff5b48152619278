import { settingsIn } from "@/lib/config/operator-settings";
import { environmentNamed } from "@/lib/config/platform-config";
import { PortalError } from "@/lib/model/errors";
import { microserviceApiVersion, sizeNames, type ServiceOptions } from "@/lib/model/microservice";
import { groupOf } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { secretDeclaredBy, secretGroups } from "@/lib/workload/declared-secrets";
import { describeSize, sizeOf } from "@/lib/workload/size";
import { portal } from "../current";

/** Whoever may propose a service there may give it any of the namespace's Secrets, and so may know their names. */
export async function loadServiceOptions(
  user: User,
  { environment, namespace, withSecrets }: { environment: string; namespace: string; withSecrets?: string },
): Promise<ServiceOptions> {
  const { catalog, repository } = portal();
  if (!(await catalog.allows(user, "propose", { environment, namespace, group: groupOf(microserviceApiVersion), kind: "Microservice" })))
    throw new PortalError("forbidden", { message: `You cannot propose a service in ${namespace}.`, remedy: "Choose another namespace." });
  // The first look at the Secrets renders the repository once more, so only the field that offers them asks for it.
  const rendered = (withSecrets && (await repository?.declarations.repository.renderedOnMain(secretGroups, catalog.config()))) || [];
  const secrets = rendered
    .filter((each) => each.environment === environment && (each.resource.metadata.namespace ?? namespace) === namespace)
    .flatMap(({ resource }) => secretDeclaredBy(resource) ?? [])
    .sort((one, other) => one.name.localeCompare(other.name));
  const { settings } = catalog.servicePlatform(environmentNamed(catalog.config(), environment));
  if (!settings) return { secrets };
  const here = settingsIn(settings, namespace);
  const sizes = Object.fromEntries([undefined, ...sizeNames].map((size) => [size ?? "", describeSize(sizeOf({ size }, here))]));
  return { sizes, domains: here.hosts.domains, secrets };
}
