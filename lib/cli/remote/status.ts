import type { Command } from "commander";
import { misconfigured } from "@/lib/config/check";
import { sharedSteps, type Change, type ChangeList, type TrackedItem } from "@/lib/model/change";
import { changePath } from "@/lib/model/links";
import { formatPath, type Json } from "@/lib/model/resource";
import type { ResourceItem } from "@/lib/model/status";
import { counted, paint, print, printable, printJson, table } from "../terminal";
import { describeStage, followChange, listResources, reportWaitResult } from "./follow";
import { addRemoteOptions, changeId, type RemoteOptions } from "./options";
import { connectPortal, type PortalClient } from "./portal-client";

type Options = RemoteOptions & { environment?: string; namespace?: string; name?: string };

function fieldLines({ fields }: TrackedItem): string[] {
  const shown = (value: Json | undefined): string =>
    value === undefined ? "(unset)" : typeof value === "string" ? value : JSON.stringify(value);
  return table(fields.map(({ path, before, after }) => [formatPath(path), `${shown(before)} -> ${shown(after)}`]));
}

function itemLines(item: TrackedItem): string[] {
  const { action, environment, target, stage } = item;
  const heading = paint("bold", printable(`${action} ${target.kind} ${target.name} in ${environment}`));
  // Before the merge, every item stands where the change does.
  const progress = stage === "in-review" || stage === "declined" ? [] : [describeStage(item)];
  return [heading, ...[...progress, ...fieldLines(item)].map((line) => `  ${line}`)];
}

/** An older portal gives no items. */
function itemsOf(change: Change): TrackedItem[] {
  return (change as Partial<Change>).items ?? [change];
}

function changeLines(portal: PortalClient, change: Change): string[] {
  const isBatch = itemsOf(change).length > 1;
  const items = isBatch ? change.items.map(itemLines) : [fieldLines(change)];
  const hidden = change.hiddenItems > 0 ? [`It has ${counted(change.hiddenItems, "more item")} that you may not see.`] : [];
  const timeline = isBatch ? change.timeline.filter(({ step }) => sharedSteps.includes(step)) : change.timeline;
  const steps = table(timeline.map(({ step, state, at, detail }) => [step, state, at ?? "", detail ?? ""]));
  const links = [`Review  ${printable(change.pullRequest.url)}`, `Follow  ${portal.url}${changePath(change.id)}`];
  const blocks = [...items, hidden, steps, links]
    .filter((block) => block.length > 0)
    .flatMap((block) => ["", ...block.map((line) => `  ${line}`)]);
  return [paint("bold", printable(`Change ${change.id}: ${change.title}`)), describeStage(change), ...blocks];
}

async function showChange(portal: PortalClient, id: number, { wait, timeout, output }: Options): Promise<void> {
  const result = wait ? await followChange(portal, id, timeout) : { subject: await portal.call<Change>(`/api/changes/${id}`) };
  if (result.subject && output === "json") printJson(result.subject);
  else if (result.subject) print(changeLines(portal, result.subject));
  reportWaitResult(result);
}

function resourceRow(item: ResourceItem): string[] {
  const flags = (["drifted", "unmanaged", "stale"] as const).filter((flag) => item[flag]);
  return [
    item.environment,
    item.kind,
    item.namespace,
    item.name,
    item.version ?? "",
    [item.health, ...flags].join(", "),
    item.health === "ready" ? "" : (item.message ?? ""),
  ];
}

async function showOverview(portal: PortalClient, { environment, namespace, name, output }: Options): Promise<void> {
  const wanted = (ref: { namespace: string; name: string }): boolean =>
    (!name || ref.name === name) && (!namespace || ref.namespace === namespace);
  const listed = await listResources(portal, { environment, namespace, q: name });
  const resources = listed.items.filter(wanted);
  let { stale } = listed;
  const changes: Change[] = [];
  let cursor: string | undefined;
  do {
    const page = await portal.call<ChangeList>("/api/changes", {
      query: { stage: "in-review", environment, cursor },
    });
    changes.push(...page.items.filter((change) => itemsOf(change).some(({ target }) => wanted(target))));
    stale ||= page.stale;
    cursor = page.next ?? undefined;
  } while (cursor);

  if (stale) console.error("warning: The portal cannot read all of Git and the clusters now, so this may be old or incomplete.");
  if (output === "json") return printJson({ resources, changes, stale });
  if (resources.length === 0) print([`No resources match, among those that ${stale ? "can be shown now" : "you may see"}.`]);
  else print(table([["ENVIRONMENT", "KIND", "NAMESPACE", "NAME", "VERSION", "HEALTH", "CAUSE"], ...resources.map(resourceRow)]));
  const rows = changes.map(({ id, title, requester, pullRequest }) => [String(id), title, requester, pullRequest.url]);
  if (rows.length > 0) print(["", ...table([["CHANGE", "IN REVIEW", "REQUESTER", "PULL REQUEST"], ...rows])]);
}

export function define(command: Command): void {
  command
    .argument("[change]", "a change's number or address; without one, the resources and the open changes", changeId)
    .option("-e, --environment <name>", "list only this environment")
    .option("-n, --namespace <name>", "list only this namespace")
    .option("--name <name>", "list only resources of this name");
  addRemoteOptions(command).action(async (id: number | undefined, options: Options) => {
    if (options.wait && id === undefined)
      throw misconfigured("--wait follows one change.", "Give its number, as in `slipway status 12 --wait`.");
    const portal = connectPortal(options.url, process.env);
    await (id === undefined ? showOverview(portal, options) : showChange(portal, id, options));
  });
}
