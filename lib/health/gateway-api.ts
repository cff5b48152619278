// Gateway API reports on each listener of a Gateway, each parent of a route and each ancestor of a policy.
import { groupOf, valueAt, type Condition, type JsonObject, type Resource } from "@/lib/model/resource";
import { conditionsOf, messageOf, objectsIn, textIn } from "./conditions";

export function isGatewayApi({ apiVersion }: Resource): boolean {
  return /^gateway\.networking\.(x-)?k8s\.io$/.test(groupOf(apiVersion));
}

function isAbout(report: JsonObject, parent: JsonObject, { metadata }: Resource): boolean {
  const reported = valueAt(report, ["parentRef"]);
  const namespaceOf = (ref: unknown): string | undefined => textIn(ref, "namespace") ?? metadata.namespace;
  const isSameSection = [undefined, textIn(parent, "sectionName")].includes(textIn(reported, "sectionName"));
  return textIn(reported, "name") === parent.name && namespaceOf(reported) === namespaceOf(parent) && isSameSection;
}

/** A controller may leave its report behind when the route stops naming its Gateway. */
function parentReports(route: Resource): JsonObject[] {
  const parents = objectsIn(route.spec, "parentRefs");
  const reports = objectsIn(route.status, "parents");
  return parents.length > 0 ? reports.filter((report) => parents.some((parent) => isAbout(report, parent, route))) : reports;
}

/** The name of a parent that has given no verdict on the route. One that does not exist never does. */
export function silentParentOf(route: Resource): string | undefined {
  const verdicts = parentReports(route).filter((status) => conditionsOf({ status }).some(({ type }) => type === "Accepted"));
  const silent = objectsIn(route.spec, "parentRefs").find((parent) => !verdicts.some((report) => isAbout(report, parent, route)));
  return textIn(silent, "name");
}

/** The conditions of the object's parts, each with a message that names its part. */
export function conditionsOfParts(object: Resource): Condition[] {
  const named = (status: JsonObject, noun: string, ...path: string[]): Condition[] =>
    conditionsOf({ status }).map((condition) => ({
      ...condition,
      message: `${[noun, textIn(status, ...path)].join(" ").trim()}: ${messageOf(condition)}`,
    }));
  return [
    ...objectsIn(object.status, "listeners").flatMap((report) => named(report, "Listener", "name")),
    ...parentReports(object).flatMap((report) => named(report, "Parent", "parentRef", "name")),
    ...objectsIn(object.status, "ancestors").flatMap((report) => named(report, "Ancestor", "ancestorRef", "name")),
  ];
}
