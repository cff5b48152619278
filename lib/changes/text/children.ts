// What the services of a change become, for its preview and its pull request.
import { childrenAround } from "@/lib/catalog/children";
import type { Catalog } from "@/lib/catalog/contract";
import { settingsIn } from "@/lib/config/operator-settings";
import { environmentNamed } from "@/lib/config/platform-config";
import { toYaml } from "@/lib/manifests/write";
import { groupedBy } from "@/lib/model/grouped-by";
import { isMicroservice, type ChildManifest } from "@/lib/model/microservice";
import { valueAt } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import { configuredVariables } from "@/lib/workload/pod";
import { codeBlock, codeSpan, prose } from "./escape";

/** A large batch is mostly the same Deployment over and over. */
const mostServices = 10;

/** Empty where the operator's settings are not known. */
export function childManifests(catalog: Catalog, items: PlanItem[]): ChildManifest[] {
  const services = items.filter(({ after }) => after && isMicroservice(after)).slice(0, mostServices);
  return services.flatMap(({ environment, target: { namespace, name }, before, after }) => {
    const { settings } = catalog.servicePlatform(environmentNamed(catalog.config(), environment));
    if (!settings) return [];
    const [, children] = childrenAround([before, after], settings);
    // The platform's variables are not in this repository, and no pattern tells which of them hold a credential.
    const variables = valueAt(children[0], ["spec", "template", "spec", "containers", 0, "env"]) as
      { name: string; value?: string }[] | undefined;
    const ofPlatform = configuredVariables(settingsIn(settings, namespace));
    for (const variable of variables ?? []) if (variable.value && variable.value === ofPlatform[variable.name]) variable.value = "(hidden)";
    return children.map((child) => ({ environment, namespace, name, kind: child.kind, yaml: toYaml(child) }));
  });
}

/** One folded section for each service. */
export function childSections(children: ChildManifest[]): string[] {
  const heading = ({ name, environment }: ChildManifest): string =>
    `What ${codeSpan(name)} becomes in ${prose(environment)}, with the operator's settings of today:`;
  return [...groupedBy(children, ({ environment, namespace, name }) => `${environment}/${namespace}/${name}`).values()].map((own) => {
    const yaml = codeBlock(own.map((child) => child.yaml).join("---\n"), "yaml");
    return `${heading(own[0]!)}\n\n<details><summary>${own.map(({ kind }) => kind).join(", ")}</summary>\n\n${yaml}\n\n</details>`;
  });
}
