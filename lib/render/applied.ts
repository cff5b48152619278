// What a syncer does to a resource between building and applying it.
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { leavesOf } from "@/lib/model/json-walk";
import { refOf, type Resource } from "@/lib/model/resource";
import { optsOutOfSubstitution } from "@/lib/syncers/flux/variables";
import { withCommonMetadata } from "@/lib/syncers/flux/kustomization";
import { hasUnresolvedVariable, substitute } from "@/lib/syncers/flux/variables-substitute";
import type { Built, Output } from "./renderer";
import type { Sync } from "./source";

function inDestination(resource: Resource, { namespace: destination }: Sync): Resource {
  const { namespace, ...metadata } = resource.metadata;
  if (isClusterScoped(refOf(resource))) return namespace === undefined ? resource : { ...resource, metadata };
  return namespace || !destination ? resource : { ...resource, metadata: { ...metadata, namespace: destination } };
}

export function asApplied(output: Built, sync: Sync | undefined): Output {
  const { built } = output;
  if (sync?.syncer.tool !== "Flux") return { ...output, resource: sync ? inDestination(built, sync) : built };
  const { variables, settings } = sync;
  const resource = withCommonMetadata(variables ? substitute(built, variables) : built, settings);
  if (!variables || variables.others === "none" || optsOutOfSubstitution(built)) return { ...output, resource };
  const unknownFields = leavesOf(resource).flatMap(([path, value]) => ([value, path.at(-1)].some(hasUnresolvedVariable) ? [path] : []));
  return { ...output, resource, ...(unknownFields.length > 0 && { unknownFields }) };
}
