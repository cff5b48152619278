// Values that Helm accepts can still make a resource that the cluster refuses. So what a chart makes of a change is checked too.
import { PortalError } from "@/lib/model/errors";
import { groupedBy } from "@/lib/model/grouped-by";
import { hasSchema, type KindSchema } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import { describeError, type Admission } from "@/lib/model/verdict";
import type { ChartOutput } from "@/lib/plan/contract";
import { compileChangeValidator } from "@/lib/validation/change";
import { validateChanges, type ChangeToReview } from "./add-ons";

export interface ChartOutputSources {
  schemaOf(resource: Resource): KindSchema | Promise<KindSchema>;
  /** With the policies on that kind, which need not be on offer. */
  admissionOf(environment: string, kind: KindSchema): Admission;
}

const mostWarnings = 10;

/** Resolves to the warnings, and throws `refused` for an error that the output did not have before. */
export async function checkChartOutputs(outputs: ChartOutput[], { schemaOf, admissionOf }: ChartOutputSources): Promise<string[]> {
  // A finding may quote the value that it is about.
  const shown = outputs.filter(({ after }) => after.kind !== "Secret");
  const warnings = new Set<string>();
  for (const alike of groupedBy(shown, ({ environment, after }) => `${environment} ${after.apiVersion} ${after.kind}`).values()) {
    const [{ environment, after: first }] = alike as [ChartOutput];
    const kind = await schemaOf(first);
    const admission = admissionOf(environment, kind);
    const common = { kind, admission, validate: await compileChangeValidator(kind, admission) };
    const changes = alike.flatMap(({ before, after, unknownFields }) => {
      const pairs: ChangeToReview["values"][] = [
        [before, after],
        [undefined, before ?? after],
      ];
      return pairs.map((values) => ({ ...common, values, unknownFields }));
    });
    const verdicts = await validateChanges(changes);
    alike.forEach(({ before, after }, position) => {
      const [verdict, earlier] = [verdicts[2 * position]!, before ? verdicts[2 * position + 1]!.errors.map(describeError) : []];
      const [subject, errors] = [`the chart's ${after.kind} ${after.metadata.name} in ${environment}`, verdict.errors.map(describeError)];
      const caused = errors.filter((text) => !earlier.includes(text));
      if (caused.length > 0)
        throw new PortalError("refused", {
          message: `The cluster would refuse ${subject}. ${caused.slice(0, 3).join(" ")}`,
          remedy: "Choose other values.",
        });
      for (const text of errors) warnings.add(`In ${subject}, with or without this change: ${text}`);
      for (const warning of verdict.warnings) warnings.add(`In ${subject}: ${describeError(warning)}`);
      const unchecked = hasSchema(kind) ? verdict.unchecked.map(({ why }) => why) : [`There is no schema for ${after.kind}.`];
      for (const why of unchecked) warnings.add(`Not checked in ${subject}: ${why}`);
    });
  }
  const left = warnings.size - mostWarnings;
  return [...[...warnings].slice(0, mostWarnings), ...(left > 0 ? [`The chart's output has ${left} more warnings.`] : [])];
}
