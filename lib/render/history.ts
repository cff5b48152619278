import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import { git } from "@/lib/git/git";
import type { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import { fieldChanges } from "@/lib/model/merge-patch";
import type { Resource, ResourceRef } from "@/lib/model/resource";
import type { Revision } from "@/lib/model/status";
import { readConfig } from "./definitions";
import { hasIdentity, withEffectiveNamespace } from "./identity";
import { lazyBuild } from "./index/lazy-build";
import {
  coversGroups,
  indexRoots,
  resourcesIn,
  touchedRoots,
  unitsOf,
  type EnvironmentIndex,
  type RenderedResource,
  type Root,
} from "./index/render-index";
import { rootFor } from "./index/roots";
import { readInputs } from "./render";
import type { IndexedRepository } from "./repository";

/** Each commit may cost a build, and a busy shared kustomization has thousands of them. */
const mostCommitsExamined = 200;
/** A deleted resource whose directory is not named after it is looked for in this many of main's latest commits. */
const mostCommitsSearched = 20;

type Commit = Pick<Revision, "commit" | "at" | "author" | "subject" | "title">;

/** GitHub puts a merged pull request's title on the first line of the body, and Gitea quotes it in the subject. */
export function titleOfCommit(subject: string, body: string): string {
  const onGitHub = /^Merge pull request (#\d+) from \S+$/.exec(subject);
  if (onGitHub && body) return `${body} (${onGitHub[1]})`;
  return subject.replace(/^Merge pull request '(.+)' \((#\d+)\) from \S+ into \S+$/, "$1 ($2)");
}

function revisionOf(commit: Commit, before: Resource | undefined, resource: Resource | undefined): Revision {
  if (before && resource) return { ...commit, action: "update", fields: fieldChanges(before, resource), resource };
  return { ...commit, action: resource ? "create" : "delete", fields: [], resource };
}

function isFailing(roots: (Root | undefined)[]): boolean {
  return [...unitsOf(roots)].some(({ failure }) => failure);
}

/** One resource of one environment, followed through the commits of a repository. */
export class ResourceHistory {
  private readonly known: EnvironmentIndex;
  private readonly groups: string[];
  /** The root in which it was last seen, which is searched first. */
  private root: string;

  constructor(
    private readonly repository: IndexedRepository,
    private readonly environment: Environment,
    private readonly ref: ResourceRef,
    private readonly kinds: KindSchema[],
  ) {
    const { latest } = repository;
    this.groups = [ref.group];
    const indexed = coversGroups(latest, this.groups)
      ? latest.environments.find((each) => deepEqual(each.environment, environment))
      : undefined;
    this.known = indexed ?? { environment, roots: new Map() };
    this.root = this.among(this.known.roots.values())?.root ?? rootFor(environment, ref.name);
  }

  /** The resource at a commit, wherever the environment had it then. */
  async at(commit: string): Promise<RenderedResource | undefined> {
    return (await this.declarationsAt(commit)).all[0];
  }

  /** Each declaration of it at a commit. Where there is none, `failure` is why its usual root did not render then, if it did not. */
  async declarationsAt(commit: string): Promise<{ all: RenderedResource[]; failure?: string }> {
    const tree = await this.repository.objects.treeAt(commit);
    const usual = await this.rootsAt(tree, [this.root]);
    const near = this.allAmong(usual);
    if (near.length > 0) return { all: near };
    const then = (await readConfig(tree)).config?.environments.find(({ name }) => name === this.environment.name);
    const hasMoved = then && (then.path !== this.environment.path || then.recurse !== this.environment.recurse);
    for (const environment of hasMoved ? [this.environment, then] : [this.environment]) {
      const index = await this.repository.indexAt(commit, [environment], this.groups);
      await lazyBuild(this.repository.workspace, index, index.environments[0]!, this.ref);
      const all = this.allAmong(index.environments[0]!.roots.values());
      if (all.length > 0) return { all };
    }
    return { all: [], failure: [...unitsOf(usual)].find(({ failure }) => failure)?.failure?.message };
  }

  /** Newest first, along first parents. */
  async revisions(head: string, { limit = 20, since }: { limit?: number; since?: string }): Promise<Revision[]> {
    if (since !== undefined && !/^[0-9a-f]{4,64}$/.test(since))
      throw new PortalError("invalid", { message: `"${since}" is not a commit hash.` });
    const { objects } = this.repository;
    const revisions: Revision[] = [];
    let tree = await objects.treeAt(head);
    let rendered = await this.at(head);
    let paths = await this.pathsOf(rendered, tree);
    let commits = await this.log(head, since, paths);
    if (!rendered && commits.length === 0) commits = (await this.log(head, since, ["."])).slice(0, mostCommitsSearched);
    // While the root does not build, the syncer leaves everything as it was. So a revision is the commit that first rendered it.
    let firstRendered: Commit | undefined;
    let isBroken = !rendered && isFailing(await this.rootsAt(tree, [this.root]));
    for (let examined = 0; commits.length > 0 && examined < mostCommitsExamined && revisions.length < limit; examined++) {
      const { parent, ...commit } = commits.shift()!;
      tree = await objects.treeAt(commit.commit);
      const older = parent ? await objects.treeAt(parent) : undefined;
      const before = older && (await this.before(older, tree));
      firstRendered ??= commit;
      if (before === "broken") continue;
      if (!isBroken && !deepEqual(before?.resource, rendered?.resource))
        revisions.push(revisionOf(firstRendered, before?.resource, rendered?.resource));
      [rendered, firstRendered, isBroken] = [before, undefined, false];
      const olderPaths = rendered ? await this.pathsOf(rendered, older!) : paths;
      if (!deepEqual(olderPaths, paths)) commits = await this.log(parent!, since, (paths = olderPaths));
    }
    return revisions;
  }

  private among(roots: Iterable<Root | undefined>): RenderedResource | undefined {
    return this.allAmong(roots)[0];
  }

  private allAmong(roots: Iterable<Root | undefined>): RenderedResource[] {
    const all = resourcesIn(roots, ({ resource }) => hasIdentity(resource, this.ref, this.environment, this.kinds));
    return all.map((rendered) => ({ ...rendered, resource: withEffectiveNamespace(rendered.resource, this.environment, this.kinds) }));
  }

  private rootsAt(tree: Tree, roots: string[]): Promise<(Root | undefined)[]> {
    return indexRoots(this.repository.workspace, { tree, groups: this.groups }, this.known, roots);
  }

  /** If the commit moved it, it came from a root that the commit touched. */
  private async before(older: Tree, newer: Tree): Promise<RenderedResource | "broken" | undefined> {
    const usual = await this.rootsAt(older, [this.root]);
    let rendered = this.among(usual);
    if (!rendered) {
      const changed = (await newer.differencesFrom(older)).flatMap(({ path, before }) => (before ? [path] : []));
      const roots = await touchedRoots({ environment: this.environment, roots: new Map() }, older, changed);
      rendered = this.among(await this.rootsAt(older, roots.filter((root) => root !== this.root).slice(0, mostCommitsExamined)));
    }
    this.root = rendered?.root ?? this.root;
    return rendered ?? (isFailing(usual) ? "broken" : undefined);
  }

  /** The files that can change it: everything that its unit reads, except other resources' manifests. */
  private async pathsOf(rendered: RenderedResource | undefined, tree: Tree): Promise<string[]> {
    if (!rendered) return [this.environment.path.includes("*") ? this.root : "."];
    const { files, sources } = await readInputs(this.repository.workspace, tree, rendered.unit);
    const others = new Set(sources.filter(({ path }) => path !== rendered.file).flatMap(({ path, chain }) => [path, chain[0]?.file]));
    for (const { path, chain } of sources) if (path === rendered.file) chain.forEach(({ file }) => others.delete(file));
    return [...files.keys()].filter((file) => !others.has(file));
  }

  private async log(from: string, since: string | undefined, paths: string[]): Promise<(Commit & { parent?: string })[]> {
    const args = [
      "log",
      "--first-parent",
      "--no-follow",
      "--no-show-signature",
      "-z",
      `-n${mostCommitsExamined}`,
      "--format=%H%n%P%n%cI%n%an%n%s%n%b",
      "--stdin",
    ];
    const input = [from, ...(since ? [`^${since}`] : []), "--", ...paths, ""].join("\n");
    const records = (await git(this.repository.gitDir, args, { input })).split("\0").filter(Boolean);
    return records.map((record) => {
      const [commit = "", parents = "", at = "", author = "", subject = "", body = ""] = record.split("\n");
      return {
        commit,
        parent: parents.split(" ")[0] || undefined,
        at: new Date(at).toISOString(),
        author,
        subject,
        title: titleOfCommit(subject, body.trim()),
      };
    });
  }
}
