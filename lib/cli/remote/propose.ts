import { Option, type Command } from "commander";
import pLimit from "p-limit";
import type { Change, Preview, SubmittedChange, Unchanged } from "@/lib/model/change";
import type { ChangeRequest, PortalRequest, Target } from "@/lib/model/change-request";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { changePath } from "@/lib/model/links";
import { formatPath, refOf } from "@/lib/model/resource";
import { isRulesSkippedNotice } from "@/lib/validation/rules-skipped";
import { print, printable, printJson, repeatable } from "../terminal";
import { changeFromOptions, type ChangeOptions } from "./change-from-options";
import { findResources, followChange, followResource, reportWaitResult } from "./follow";
import { addRemoteOptions, changeId, type RemoteOptions } from "./options";
import { connectPortal, type PortalClient } from "./portal-client";

type Options = ChangeOptions & RemoteOptions & { dryRun?: boolean; replace?: boolean; combine?: boolean };
type Submitted = SubmittedChange | Unchanged;

async function withNamespace(portal: PortalClient, request: ChangeRequest): Promise<ChangeRequest> {
  if (request.action === "create" || request.target.namespace !== undefined) return request;
  const environment = request.action === "promote" ? request.from : request.environment;
  const namespaces = (await findResources(portal, environment, request.target)).map(({ namespace }) => namespace);
  if (namespaces.length > 1) {
    throw new PortalError("invalid", {
      message: `${environment} has a ${request.target.name} in each of ${namespaces.join(", ")}.`,
      remedy: "Choose one with --namespace.",
    });
  }
  return { ...request, target: { ...request.target, namespace: namespaces[0] } };
}

async function withNamespaces(portal: PortalClient, request: PortalRequest): Promise<PortalRequest> {
  if (request.action === "revert") return request;
  if (request.action !== "batch") return withNamespace(portal, request);
  return { ...request, items: await pLimit(4).map(request.items, (item) => withNamespace(portal, item)) };
}

async function submit(
  portal: PortalClient,
  request: PortalRequest,
  { replace, combine }: Pick<Options, "replace" | "combine"> = {},
): Promise<Submitted> {
  try {
    const submitted = await portal.call<Submitted>("/api/changes", { body: request });
    // Git already has the values, so replacing the open change means withdrawing it.
    return replace && "unchanged" in submitted && submitted.open
      ? await submit(portal, { ...request, replaces: submitted.open.id })
      : submitted;
  } catch (error) {
    if (!isPortalError(error, "change-open")) throw error;
    const open = error.facts.extensions?.change as Pick<Change, "id" | "pullRequest"> | undefined;
    if (!open || error.facts.extensions?.canReplace === false) throw error;
    if (replace) return submit(portal, { ...request, replaces: open.id });
    if (combine && request.action !== "revert") return submit(portal, { ...request, replaces: open.id, combine });
    const combining = error.facts.extensions?.canCombine && request.action !== "revert" ? " --combine to keep its fields too, or" : "";
    throw new PortalError("change-open", {
      ...error.facts,
      remedy: `See ${printable(open.pullRequest.url)}, or pass${combining} --replace to withdraw it in favour of this one.`,
    });
  }
}

/** An older portal gives none with a submission. */
function printWarnings({ warnings = [] }: { warnings?: string[] }): void {
  for (const warning of warnings) console.error(`warning: ${printable(warning)}`);
}

async function preview(portal: PortalClient, request: PortalRequest, { output }: Options): Promise<void> {
  const answer = await portal.call<Preview>("/api/changes", { query: { dryRun: "true" }, body: request });
  if (output === "json") return printJson(answer);
  printWarnings(answer);
  if (answer.patch) process.stdout.write(answer.patch);
  else console.error("Nothing would change.");
}

/** Only the portal knows where a promotion lands, or what a change to undo was about. */
async function destinationsOf(portal: PortalClient, request: PortalRequest): Promise<{ environment: string; target: Target }[]> {
  if (request.action === "create") return [{ environment: request.environment, target: refOf(request.resource) }];
  if (request.action !== "promote" && "target" in request) return [request];
  const answer = await portal.call<Preview>("/api/changes", { query: { dryRun: "true" }, body: request });
  return request.action === "promote" ? [{ environment: request.environment, target: answer.target }] : answer.items;
}

async function waitForResources(portal: PortalClient, request: PortalRequest, timeoutMs: number): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  const destinations = await destinationsOf(portal, request);
  for (const { environment, target } of destinations) {
    const { cause } = await followResource(portal, environment, target, Math.max(deadline - Date.now(), 1));
    if (cause)
      return reportWaitResult({ cause: destinations.length > 1 ? `${printable(`${target.name} in ${environment}`)}: ${cause}` : cause });
  }
}

async function propose(portal: PortalClient, request: PortalRequest, options: Options): Promise<void> {
  const { wait, timeout, output } = options;
  const submitted = await submit(portal, request, options);
  if ("unchanged" in submitted) {
    if (output === "json") printJson(submitted);
    else
      print([
        "environment" in request
          ? `Nothing to change: ${request.environment} already has this in Git.`
          : "Nothing to change: Git already has all of this.",
        ...(submitted.withdrawn ? [`Change ${submitted.withdrawn} was withdrawn.`] : []),
      ]);
    if (submitted.open)
      console.error(
        printable(
          `warning: change ${submitted.open.id} is still open, and would change it again: ${submitted.open.title}. Pass --replace to withdraw it.`,
        ),
      );
    if (wait) await waitForResources(portal, request, timeout);
    return;
  }
  const { id, title, pullRequest } = submitted;
  printWarnings(submitted);
  if (output === "human")
    print([printable(`Change ${id}: ${title}`), `  Review  ${printable(pullRequest.url)}`, `  Follow  ${portal.url}${changePath(id)}`]);
  const result = wait ? await followChange(portal, id, timeout) : {};
  if (output === "json") printJson({ ...(result.subject ?? submitted), warnings: submitted.warnings });
  reportWaitResult(result);
}

/** Prints several causes as a list. With JSON output, it also prints the portal's own problem for programs to read. */
function showRefusal(error: unknown, request: PortalRequest, { output }: Options): never {
  if (!isPortalError(error)) throw error;
  if (output === "json" && error.facts.extensions) printJson(error.facts.extensions);
  const errors = (error.facts.errors ?? []).filter((each) => !isRulesSkippedNotice(each));
  if (errors.length === 0) throw error;
  const lines = errors.map(({ path, plain, pattern }) => {
    const cause = pattern ? `${plain} Its pattern is ${pattern}` : plain;
    return `\n  ${printable(path.length ? `${formatPath(path)}: ${cause}` : cause)}`;
  });
  const item = request.action === "batch" ? request.items[Number(error.facts.extensions?.item)] : undefined;
  const name = item && (item.action === "create" ? refOf(item.resource) : item.target).name;
  const which = item ? printable(` because of ${name} in ${item.environment}`) : "";
  throw new PortalError(error.code, { message: `The change was refused${which}:${lines.join("")}` });
}

export function define(command: Command): void {
  command
    .argument("[file]", "changes, or manifests of resources to create; - for standard input")
    .argument("[more...]", "further files, for the same pull request")
    .option("-e, --environment <name>", "the environment to change")
    .option("--name <name>", "the resource to change; may be repeated", repeatable)
    .option("-n, --namespace <name>", "its namespace, where the name alone is not enough")
    .option("--kind <kind>", "its kind, or Kind.group", "Microservice")
    .option("--image <reference>", "set spec.image")
    .option("--set <field=value>", "set a field to a YAML value; may be repeated", repeatable)
    .option("--set-string <field=text>", "set a field to text; may be repeated", repeatable)
    .option("--unset <field>", "remove a field; may be repeated", repeatable)
    .option("--promote-from <environment>", "promote the resource from there")
    .option("--rollback-to <commit>", "restore its spec as of that commit")
    .option("--delete", "delete the resource")
    .option("--revert <change>", "undo every item of a merged change", changeId)
    .option("--reason <text>", "why, for the reviewers")
    .option("--replace", "withdraw an open change to the same resource in favour of this one")
    .addOption(new Option("--combine", "replace an open change to other fields with one that does both").conflicts("replace"))
    .option("--dry-run", "print the diff, and propose nothing");
  addRemoteOptions(command)
    .addHelpText("after", "\nExample:\n  slipway propose -e dev --name todo-api --image registry.example.com/todo/api:1.4.0 --wait")
    .action(async (file: string | undefined, more: string[], options: Options) => {
      const wanted = await changeFromOptions(file ? [file, ...more] : [], options);
      const portal = connectPortal(options.url, process.env);
      try {
        await (options.dryRun ? preview : propose)(portal, await withNamespaces(portal, wanted), options);
      } catch (error) {
        showRefusal(error, wanted, options);
      }
    });
}
