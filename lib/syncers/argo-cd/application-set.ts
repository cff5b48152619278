// Expands an ApplicationSet as Argo CD's controller does, as far as Git alone can tell.
import type { Json, Path, Resource } from "@/lib/model/resource";
import { ApplicationTemplate } from "./application-template";
import { generateParameters, itemsOf, typeOf } from "./generators";
import { withSortedPaths } from "./git-generator";
import { checkCount, ExpansionError } from "./limits";
import { childOf, type GeneratorContext, type GeneratorFiles } from "./parameter-set";
import { Templates } from "./templates";
import { traceField } from "./trace";

export type { GeneratorFiles };

export interface GeneratedApplication {
  /** Applications of one set share the parts that have no parameters, so it must not be modified. */
  application: Resource;
  /** Its cluster is assumed, since clusters are not in Git: the caller drops it silently if its path does not exist. */
  isAssumed: boolean;
  /** The directory or file that a Git generator made it for. Removing that removes the Application. */
  generatedFor?: string;
  /**
   * Where a field of the Application is decided: in the set (no `file`) or in a Git generator's file, and what must be written there
   * for the field to become `wanted`. Undefined when no single edit does it. The edit may change other fields and Applications too.
   */
  trace(path: Path, wanted: Json | undefined): { file?: string; path: Path; value: Json | undefined } | undefined;
}

function reasonOf(error: unknown): string {
  if (error instanceof ExpansionError) return error.message;
  throw error;
}

/** Argo CD applies none of the Applications that share a name. Assumed ones are spared, since they may not all exist. */
function sharedNames(applications: GeneratedApplication[]): Set<string> {
  const [seen, shared] = [new Set<string>(), new Set<string>()];
  for (const { application, isAssumed } of applications)
    if (!isAssumed) (seen.has(application.metadata.name) ? shared : seen).add(application.metadata.name);
  return shared;
}

export async function expandApplicationSet(
  set: Resource,
  files: GeneratorFiles,
): Promise<{
  applications: GeneratedApplication[];
  /** Directories that a generator's `exclude` drops. */
  excluded: string[];
  /** One plain sentence for each generator or template that cannot be expanded here. */
  problems: string[];
}> {
  const templates = new Templates(set);
  const context: GeneratorContext = { templates, files: withSortedPaths(files), excluded: new Set(), outer: [], namedClusters: [] };
  const generated: GeneratedApplication[] = [];
  const problems = new Set<string>();
  const setName = `ApplicationSet "${set.metadata.name}"`;

  for (const [index, generator] of itemsOf(childOf({ path: ["spec"], value: set.spec }, "generators")).entries()) {
    if (templates.budget.isSpent) break;
    try {
      const parameterSets = await generateParameters(generator, context);
      checkCount(generated.length + parameterSets.length);
      const template = new ApplicationTemplate(set, childOf(generator, typeOf(generator.value)), templates);
      let hasFailed = false;
      for (const each of parameterSets) {
        const { parameters, isAssumed, generatedFor } = each;
        try {
          const application = template.render(parameters);
          const trace: GeneratedApplication["trace"] = (path, wanted) => traceField(template, each, application, path, wanted);
          generated.push({ application, isAssumed, ...(generatedFor !== undefined && { generatedFor }), trace });
        } catch (error) {
          if (templates.budget.isSpent) throw error;
          const problem = `The template of ${setName} cannot be expanded${generatedFor ? ` for ${generatedFor}` : ""}, because ${reasonOf(error)}.`;
          if (!hasFailed) problems.add(problem);
          hasFailed = true;
        }
      }
    } catch (error) {
      problems.add(`Generator ${index + 1} of ${setName} cannot be expanded, because ${reasonOf(error)}.`);
    }
  }

  const shared = sharedNames(generated);
  if (shared.size > 0)
    problems.add(`${setName} gives more than one Application the name "${[...shared][0]}", so Argo CD applies none of those.`);
  for (const { generatedFor } of generated) if (generatedFor) context.excluded.delete(generatedFor);
  const applications = generated.filter(({ application }) => !shared.has(application.metadata.name));
  return { applications, excluded: [...context.excluded].sort(), problems: [...problems] };
}
