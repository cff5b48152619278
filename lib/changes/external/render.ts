// Reviews a pull request's commits with the portal's rules and index.
import { builtInKind } from "@/lib/config/built-in-kinds";
import type { Pull } from "@/lib/forge/contract";
import { mergeBase } from "@/lib/git/merges";
import type { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import { findKindSchema, kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { isMicroservice } from "@/lib/model/microservice";
import { groupOf, refOf, versionOf } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import type { PlanItem } from "@/lib/plan/contract";
import { buildIndex } from "@/lib/render/index/build-index";
import { offeredRules } from "../offered-rules";
import type { Parts } from "../parts";
import { addressOf } from "../record/record";
import type { ReviewContext, RulesFor, TreeReview } from "../review/contract";
import { reviewOf } from "../review/review";
import { rulesInGit } from "../review/rules";
import { checkService, isServiceChange } from "../submit/services";
import { bounded, limits } from "./bounds";
import type { Main } from "./main";

/** Only a syncer's name, and whether it prunes, is taken from what this user is shown. */
const portalItself: User = { name: "slipway", groups: [], local: true };

function rulesInPortal({ catalog }: Parts, { definitions }: Main, items: PlanItem[]): RulesFor {
  const onOffer = offeredRules(catalog, items);
  const inGit = rulesInGit(definitions, async (apiVersion, kind) => {
    const names = { group: groupOf(apiVersion), kind };
    return findKindSchema(definitions.crds.map(kindSchemaOfCrd), names) ?? builtInKind({ ...names, version: versionOf(apiVersion) });
  });
  return async (environment, resource, namespaces) => {
    const kind = catalog.findKind(resource.kind, refOf(resource).group);
    if (kind) return onOffer(environment, kind, isMicroservice(resource));
    const caveat = "Its kind is not on offer, so it is checked against the policies in Git, and not against those only in the cluster.";
    return { ...(await inGit(environment, resource, [...namespaces, ...catalog.admission(environment).namespaces])), caveat };
  };
}

function contextOf(parts: Parts, main: Main): ReviewContext {
  const { commit, index, config, definitions } = main;
  const source = { repository: parts.declarations.repository, commit, config, index, kinds: parts.catalog.kinds() };
  return {
    workspace: parts.declarations.repository.workspace,
    index,
    config,
    definitions,
    limits,
    rulesOf: (items) => rulesInPortal(parts, main, items),
    checkFurther: (item, items) => (isServiceChange(item) ? checkService(parts, { ...source, items }, item) : undefined),
    liveSyncerOf: async (item) => (await parts.status.syncerOf(portalItself, addressOf(item), item.root)).syncer,
  };
}

/** Main with the branch's version of each file that the branch edits, which is the nearest thing to a merge that conflicts. */
async function withBranchFiles({ mirror, declarations }: Parts, main: Main, tip: string): Promise<Tree> {
  const { objects } = declarations.repository;
  const base = await mergeBase(mirror.gitDir, main.commit, tip);
  if (!base) throw new PortalError("refused", { message: "It has no commit in common with main." });
  const branch = await objects.treeAt(tip);
  let [tree, bytes] = [main.index.tree, 0];
  for (const { path, after } of await branch.differencesFrom(await objects.treeAt(base), limits.entries)) {
    if (after && !/^1[02]0/.test(after.mode)) continue;
    const content = after ? await branch.read(after) : null;
    if ((bytes += content?.length ?? 0) > limits.fileBytes) throw new PortalError("too-large", { message: "It conflicts with main." });
    tree = await tree.with(path, content, after?.mode);
  }
  return tree;
}

const conflict = "It conflicts with main. This review is of its files taking the place of main's.";

/** What merging it into that commit of main would do. */
export function reviewOpen(parts: Parts, main: Main, { headCommit }: Pull, shutdown: AbortSignal): Promise<TreeReview> {
  return bounded(shutdown, async () => {
    const context = contextOf(parts, main);
    const merged = await parts.mirror.mergedTree(main.commit, headCommit);
    const tree = await (merged ? parts.declarations.repository.objects.treeAt(merged) : withBranchFiles(parts, main, headCommit));
    const review = await reviewOf({ ...context, workspace: { ...context.workspace, isUntrusted: true } }, tree);
    return merged ? review : { ...review, findings: [{ severity: "error", message: conflict }, ...review.findings] };
  });
}

/** What main's move from one of its commits to a later one did. */
export function reviewMerged(parts: Parts, main: Main, from: string, to: string, shutdown: AbortSignal): Promise<TreeReview> {
  return bounded(shutdown, async () => {
    const { workspace, objects } = parts.declarations.repository;
    const options = { layout: main.config, groups: main.index.groups, previous: main.index, lazy: true };
    const index = await buildIndex(workspace, { ...options, tree: await objects.treeAt(from) });
    return reviewOf({ ...contextOf(parts, main), index }, await objects.treeAt(to));
  });
}
