import { deepEqual } from "fast-equals";
import type { Plan, PlanOptions } from "@/lib/render/contract";
import type { FieldConflict } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { formatPath, valueAt, type Resource } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import type { Verdict } from "@/lib/model/verdict";
import { admit, type Resolved } from "./admission";
import type { Parts } from "../parts";
import type { Findings } from "../text/pull-request";
import { fieldsOf } from "../record/record";
import { authoriseDestination, requireRight } from "../rights";
import { warningsFor } from "./warnings";

export interface Prepared extends Findings {
  plan: Plan;
}

interface Judged {
  plan: Plan;
  /** Absent when nothing would change. */
  verdict?: Verdict;
}

/** The fields that a change would overwrite although they are no longer what its author saw. */
export function conflictsOf(seen: Resource | undefined, { before, after }: Resolved): FieldConflict[] {
  // A deletion overwrites everything, including the fields that were removed since.
  const touched = after ? fieldsOf({ before, after }) : fieldsOf({ before: seen, after: before });
  return touched
    .map(({ path }) => ({ field: formatPath(path), path, yours: valueAt(after, path), theirs: valueAt(before, path) }))
    .filter(({ path, theirs }) => !deepEqual(valueAt(seen, path), theirs));
}

/** Plans at a commit of main. `guard` sees the resolved values first, and then the API server's rules do. */
export async function planChange(parts: Parts, request: ChangeRequest, commit: string, guard: PlanOptions["judge"]): Promise<Judged> {
  const { declarations, catalog } = parts;
  let verdict: Verdict | undefined;
  async function judge(resolved: Resolved): Promise<void> {
    await guard(resolved);
    if (!deepEqual(resolved.before, resolved.after)) verdict = await admit(catalog, request.environment, resolved);
  }
  const plan = await declarations.plan(request, { commit, config: catalog.config(), crds: catalog.kinds().map(({ crd }) => crd), judge });
  return { plan, verdict };
}

async function withFindings(parts: Parts, user: User, { plan, verdict }: Judged): Promise<Prepared> {
  const passed = `${plan.after ? `the ${plan.target.kind} schema and ` : ""}the admission policies that can be checked here`;
  const admitted = verdict ? [`Passes ${passed}`] : [];
  const warnings = plan.edits.length > 0 ? await warningsFor(parts, user, plan, verdict) : [];
  return { plan, checks: [...admitted, ...plan.checks], warnings, files: plan.edits.map(({ path }) => path) };
}

/** Plans a request that `authorise` has let in. */
export async function prepare(parts: Parts, user: User, request: ChangeRequest, named: ResourceAddress, commit: string): Promise<Prepared> {
  const { declarations, mirror, catalog } = parts;
  const { environment, baseCommit } = request;
  await declarations.follow(mirror.head() ?? commit);
  if (request.action === "promote") await authoriseDestination(catalog, declarations, user, request.from, named);

  const judged = await planChange(parts, request, commit, async (resolved) => {
    await requireRight(catalog, user, "propose", { environment, ...resolved.target });
    if (!baseCommit || commit.startsWith(baseCommit) || !resolved.before) return;
    if (!(await mirror.isAncestor(baseCommit, commit))) {
      const remedy = "Reload the form, or leave baseCommit out.";
      throw new PortalError("invalid", { field: "baseCommit", message: `Commit ${baseCommit} is not on main.`, remedy });
    }
    const refuse = (where: string, conflicts: FieldConflict[]): void => {
      if (conflicts.length === 0) return;
      const message = `Someone changed ${conflicts.map(({ field }) => field).join(", ")} of ${named.name} in ${where} since you last read it.`;
      throw new PortalError("edited-meanwhile", {
        message,
        remedy: "Look at both values, and submit again.",
        extensions: { conflicts, baseCommit: commit },
      });
    };
    refuse(environment, conflictsOf((await declarations.find(environment, resolved.target, baseCommit))?.resource, resolved));
    if (request.action !== "promote") return;
    // Nobody should promote a version that they have not seen.
    const seen = (await declarations.find(request.from, named, baseCommit))?.resource;
    const travelling = fieldsOf(resolved).map(({ path, after }) => ({
      field: formatPath(path),
      path,
      yours: valueAt(seen, path),
      theirs: after,
    }));
    refuse(
      request.from,
      travelling.filter(({ yours, theirs }) => !deepEqual(yours, theirs)),
    );
  });
  return withFindings(parts, user, judged);
}
