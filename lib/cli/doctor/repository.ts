import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { proofCheckName } from "@/lib/changes/text/proof";
import type { Variables } from "@/lib/config/check";
import { readRepositorySettings, type RepositorySettings } from "@/lib/config/repository-settings";
import type { Forge } from "@/lib/forge/contract";
import { createForge } from "@/lib/forge/forge";
import { inspectGitHub, mayPush, type BranchRule } from "@/lib/forge/inspect";
import { tryGit } from "@/lib/git/git";
import { branchPrefix } from "@/lib/git/mirror";
import { adviceFor, remoteEnvironment } from "@/lib/git/remote";
import { silentLog } from "../schema/cluster-source";
import { runChecks, ok, problem, warning, type Check } from "./check";

/** The portal creates, force-pushes and deletes its own branches, without a pull request for any of that. */
const rulesAgainstPushing = new Set([
  "creation",
  "update",
  "deletion",
  "non_fast_forward",
  "pull_request",
  "required_status_checks",
  "required_deployments",
  "workflows",
]);

function checkRules(branch: string, onMain: BranchRule[], onOwn: BranchRule[], { signingKeyFile }: RepositorySettings): Check[] {
  const checks: Check[] = [];
  const typesOf = (rules: BranchRule[]): string[] => [...new Set(rules.map(({ type }) => type))];
  const types = typesOf([...onMain, ...onOwn]);
  if (typesOf(onMain).includes("merge_queue") && onMain.some(({ statuses }) => statuses.includes(proofCheckName))) {
    checks.push(
      problem(
        `${branch} has a merge queue and requires ${proofCheckName}, which the portal does not report on the queue's commits, so nothing can merge. Stop requiring it.`,
      ),
    );
  }
  if (types.includes("required_signatures") && !signingKeyFile) {
    checks.push(
      warning("A ruleset requires signed commits, and the portal signs none. Set SLIPWAY_SIGNING_KEY_FILE, or let it bypass the rule."),
    );
  }
  const against = typesOf(onOwn).filter((type) => rulesAgainstPushing.has(type));
  if (against.length > 0) {
    checks.push(
      warning(`These rules stop the portal's pushes, unless it may bypass them. Exclude ${branchPrefix}**/* from their rulesets:`, against),
    );
  }
  const patterns = types.filter((type) => /^(commit|branch)\w+_pattern$/.test(type));
  if (patterns.length > 0) checks.push(warning("These rules refuse the portal's commits or branches if they do not match:", patterns));
  return checks;
}

async function checkGitHub(settings: RepositorySettings, forge: Forge, branch: string, commit: string): Promise<Check[]> {
  const github = inspectGitHub(settings);
  const [mayOpenPulls, checks, onMain, onOwn] = await Promise.all([
    github.mayOpenPulls(branch),
    forge.checks(commit),
    github.rulesFor(branch),
    // Every branch of the portal's is this deep, which matters because a `*` in a ruleset matches no slash.
    github.rulesFor(`${branchPrefix}dev/example/1`),
  ]);
  const unreadable = checks.filter(({ state }) => state === "unknown").map(({ name }) => name);
  return [
    mayOpenPulls ? ok("It may open pull requests.") : problem("It may not open pull requests. Give it write access to them."),
    ...(unreadable.length > 0 ? [warning("It may not read these, so changes cannot show them. See docs/github.md:", unreadable)] : []),
    ...checkRules(branch, onMain, onOwn, settings),
  ];
}

async function tipOf(settings: RepositorySettings, forge: Forge, branch: string): Promise<string | undefined> {
  const env = remoteEnvironment(await forge.gitCredentials());
  const { exitCode, stdout, stderr } = await tryGit(tmpdir(), ["ls-remote", "--", settings.cloneUrl, `refs/heads/${branch}`], { env });
  if (exitCode !== 0) throw adviceFor(stderr);
  return /^[\da-f]+/.exec(String(stdout))?.[0];
}

export async function checkRepository(variables: Variables): Promise<Check[]> {
  const settings = readRepositorySettings(variables);
  if (!settings) return [warning("SLIPWAY_REPOSITORY is not set, so no credentials were checked. A portal without it proposes nothing.")];
  const { name, signingKeyFile } = settings;
  const forge = createForge(settings, silentLog);
  const { account, defaultBranch, canPush } = await forge.describe();
  const branch = settings.branch ?? defaultBranch;
  const pushing = await runChecks(async () => [
    canPush && (await mayPush(settings, await forge.gitCredentials()))
      ? ok(`${account} may push to ${name}.`)
      : problem(
          `${account} may read ${name}, but not push to it. Give the account and its token write access to contents and pull requests.`,
        ),
  ]);
  const reading = await runChecks(async () => {
    const commit = await tipOf(settings, forge, branch);
    if (!commit) return [problem(`${name} has no branch ${branch}. Push it, or correct SLIPWAY_BRANCH.`)];
    const onGitHub = settings.forge === "github" ? await runChecks(() => checkGitHub(settings, forge, branch, commit)) : [];
    return [ok(`Git reads ${branch} with the same credentials.`), ...onGitHub];
  });
  const lacksKey = signingKeyFile && !existsSync(signingKeyFile);
  return [
    ...pushing,
    ...reading,
    ...(lacksKey ? [problem(`SLIPWAY_SIGNING_KEY_FILE names ${signingKeyFile}, which does not exist.`)] : []),
  ];
}
