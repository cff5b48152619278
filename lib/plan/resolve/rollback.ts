import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import { commitNamed, isAncestor } from "@/lib/git/git";
import { PortalError } from "@/lib/model/errors";
import { refOf, type Path, type Resource } from "@/lib/model/resource";
import { ResourceHistory } from "@/lib/render/history";
import { describeResource } from "@/lib/render/identity";
import type { CopiedFields } from "../contract";
import { invalid } from "../limits";
import { contentPathsOf, copyFields } from "./copy-fields";
import type { Existing, Lookup } from "./lookup";

/** What a rollback restores. */
export const rollbackPaths: Path[] = [["spec"]];

/** The resource with the `spec` that it had at the commit `to`. */
export async function resolveRollback(
  { repository, config, commit: head }: Lookup,
  environment: Environment,
  { resource, kind, rendered }: Existing,
  to: string,
): Promise<{ after: Resource; copied: CopiedFields }> {
  // HEAD means the commit that is planned against, which a mirror's own HEAD need not be.
  const commit = await commitNamed(repository.gitDir, to.replace(/^(HEAD|@)(?=$|[~^])/, head));
  // Without this check, anyone who can push a branch could pass off its content as a version that was once approved.
  if (!commit || !(await isAncestor(repository.gitDir, commit, head))) {
    throw invalid(
      ["to"],
      `"${to}" is not a commit in the history of this branch.`,
      "Choose one from the resource's history.",
      "FieldValueInvalid",
    );
  }
  const { all: everywhere, failure } = await new ResourceHistory(repository, config, environment, refOf(resource), [kind]).declarationsAt(
    commit,
  );
  const { cluster } = everywhere.find((each) => each.cluster === rendered.cluster) ?? everywhere[0] ?? {};
  const all = everywhere.filter((each) => each.cluster === cluster);
  if (all.some((other) => !deepEqual(other.resource.spec, all[0]!.resource.spec))) {
    const message = `${describeResource(refOf(resource))} was declared more than once at ${to}: ${all.map(({ file }) => file).join(" and ")}.`;
    throw new PortalError("refused", { field: "to", message, remedy: "Choose another commit." });
  }
  if (all[0]) {
    const [{ resource: old, generatedNames }] = all;
    const paths = contentPathsOf(old, resource);
    return { after: copyFields(paths, old, resource), copied: { resource: old, paths, generatedNames } };
  }
  throw new PortalError("not-found", {
    field: "to",
    message: `${environment.name} did not render ${describeResource(refOf(resource))} at ${to}.${failure ? ` ${failure}` : ""}`,
    remedy: failure ? "Choose another commit." : "Choose a later commit, or delete it.",
  });
}
