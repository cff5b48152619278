import { deepEqual } from "fast-equals";
import { pathsOf, type Environment, type Layout } from "@/lib/config/platform-config";
import { git } from "@/lib/git/git";
import type { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import { mayBeNamed } from "@/lib/model/generated-name";
import type { KindSchema } from "@/lib/model/kind-schema";
import { fieldChanges } from "@/lib/model/merge-patch";
import { isInside } from "@/lib/model/paths";
import type { Resource, ResourceRef } from "@/lib/model/resource";
import type { Revision } from "@/lib/model/status";
import { readConfig } from "./definitions";
import { decidersOf, discover, discoveryOptionsOf } from "./discovery/discovery";
import { hasIdentity, withEffectiveNamespace } from "./identity";
import { discoveryAt, indexRoots } from "./index/build-index";
import { lazyBuild } from "./index/lazy-build";
import { coversGroups, resourcesIn, unitsOf, type EnvironmentIndex, type RenderedResource, type Root } from "./index/render-index";
import { hasWildcard, matchEnvironment, rootFor } from "./index/roots";
import { selectionOf, sourcesAt, unsyncedSource, unsyncedSources, type Selection } from "./index/selection";
import { isGenerated } from "./kustomize/generated-names";
import { readInputs } from "./render";
import type { IndexedRepository } from "./repository";
import type { Source } from "./source";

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

function placeOf({ path, recurse, entryPoints, syncers }: Environment): unknown[] {
  return [path, recurse, entryPoints, syncers];
}

function isFailing(roots: (Root | undefined)[]): boolean {
  return [...unitsOf(roots)].some(({ failure }) => failure);
}

/** One resource of one environment, followed through the commits of a repository. */
export class ResourceHistory {
  private readonly known: Pick<EnvironmentIndex, "environment" | "roots">;
  private readonly groups: string[];
  /** The source in which it was last seen, which is searched first. */
  private last: Pick<Source, "key" | "path">;

  constructor(
    private readonly repository: IndexedRepository,
    private readonly layout: Layout,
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
    const found = this.among(this.known.roots.values());
    const path = found?.root ?? rootFor(pathsOf(environment)[0] ?? ".", ref.name);
    this.last = { key: found?.sourceKey ?? path, path };
  }

  /** The resource at a commit, wherever the environment had it then. */
  async at(commit: string): Promise<RenderedResource | undefined> {
    return (await this.declarationsAt(commit)).all[0];
  }

  /** Each declaration of it at a commit. Where there is none, `failure` is why its usual root did not render then, if it did not. */
  async declarationsAt(commit: string): Promise<{ all: RenderedResource[]; failure?: string }> {
    const tree = await this.repository.objects.treeAt(commit);
    const usual = await this.usualRoots(tree);
    const near = this.allAmong(usual);
    if (near.length > 0) return { all: near };
    const then = (await readConfig(tree)).config?.environments.find(({ name }) => name === this.environment.name);
    const hasMoved = then && !deepEqual(placeOf(then), placeOf(this.environment));
    for (const environment of hasMoved ? [this.environment, then] : [this.environment]) {
      const index = await this.repository.indexAt(commit, { ...this.layout, environments: [environment] }, this.groups);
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
    let isBroken = !rendered && isFailing(await this.usualRoots(tree));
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
    const all = resourcesIn(roots, (each) => {
      const { name } = each.resource.metadata;
      const ref = isGenerated(each) && mayBeNamed(this.ref, name) ? { ...this.ref, name } : this.ref;
      return hasIdentity(each.resource, ref, this.environment, this.kinds);
    });
    return all.map((rendered) => ({ ...rendered, resource: withEffectiveNamespace(rendered.resource, this.environment, this.kinds) }));
  }

  private async selectionAt(tree: Tree): Promise<Selection> {
    const { workspace, latest } = this.repository;
    const discovery = latest ? discoveryAt(workspace, latest, tree) : discover(workspace, tree, discoveryOptionsOf(this.layout));
    return selectionOf(this.environment, await discovery);
  }

  private rootsAt(tree: Tree, sources: Source[]): Promise<(Root | undefined)[]> {
    return indexRoots(this.repository.workspace, { tree, groups: this.groups }, this.known, sources);
  }

  private async usualRoots(tree: Tree): Promise<(Root | undefined)[]> {
    const selection = await this.selectionAt(tree);
    const same = selection.synced.get(this.last.key);
    if (same) return this.rootsAt(tree, [same]);
    const sources = sourcesAt(this.environment, selection, this.last.path).filter(
      ({ sync, path }) => sync ?? matchEnvironment(this.environment, path),
    );
    return this.rootsAt(tree, sources.slice(0, 1));
  }

  /** If the commit moved it, it came from a root that the commit touched. */
  private async before(older: Tree, newer: Tree): Promise<RenderedResource | "broken" | undefined> {
    const usual = await this.usualRoots(older);
    let rendered = this.among(usual);
    if (!rendered) {
      const changed = (await newer.differencesFrom(older)).flatMap(({ path, before }) => (before ? [path] : []));
      const selection = await this.selectionAt(older);
      const synced = [...selection.synced.values()].filter(({ path }) => changed.some((file) => isInside(path, file)));
      const sources = [...synced, ...(await unsyncedSources(older, this.environment, selection, changed))];
      rendered = this.among(await this.rootsAt(older, sources.filter(({ key }) => key !== this.last.key).slice(0, mostCommitsExamined)));
    }
    if (rendered) this.last = { key: rendered.sourceKey, path: rendered.root };
    return rendered ?? (isFailing(usual) ? "broken" : undefined);
  }

  /** The files that can change it: everything that its unit reads, except other resources' manifests. */
  private async pathsOf(rendered: RenderedResource | undefined, tree: Tree): Promise<string[]> {
    if (!rendered) return [pathsOf(this.environment).some(hasWildcard) ? this.last.path : "."];
    const selection = await this.selectionAt(tree);
    const source = selection.synced.get(rendered.sourceKey) ?? unsyncedSource(this.environment, selection, rendered.root);
    const { files, sources } = await readInputs(this.repository.workspace, tree, source, rendered.unit);
    const declarations = decidersOf(source);
    const others = new Set(sources.filter(({ path }) => path !== rendered.file).flatMap(({ path, chain }) => [path, chain[0]?.file]));
    for (const { path, chain } of sources) if (path === rendered.file) chain.forEach(({ file }) => others.delete(file));
    return [
      ...new Set([
        ...[...files.keys()].filter((file) => !others.has(file)),
        ...declarations.map(({ file }) => file),
        ...(source.sync?.generatedFor ? [source.sync.generatedFor] : []),
      ]),
    ];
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
