import type { V1StatefulSet, V1StatefulSetSpec, V1StatefulSetUpdateStrategy, V1Volume } from "@kubernetes/client-node";
import { checkClaimSpec } from "../claim-spec";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { defaultClaimSpec } from "../pod/defaults";
import { dropGated } from "../pod/feature-gates";
import { prepareTemplate } from "../pod/spec";
import { label, namingOf } from "../text-rules";
import { forbidChange, without } from "../values";
import { checkWorkload } from "./workloads";

const mutable = [
  "replicas",
  "ordinals",
  "template",
  "updateStrategy",
  "revisionHistoryLimit",
  "persistentVolumeClaimRetentionPolicy",
  "minReadySeconds",
] as const;

/** Each claim template becomes a volume, in place of any volume of its name. The API server numbers these first. */
function volumesOf({ volumeClaimTemplates = [], template }: V1StatefulSetSpec, at: Field): [V1Volume, Field][] {
  const claims = new Map(volumeClaimTemplates.map(({ metadata }, index) => [metadata?.name ?? "", index]));
  const volumes: [V1Volume, Field][] = [...claims].map(([name, index], position) => [
    { name, persistentVolumeClaim: { claimName: name } },
    at.alias("template.spec.volumes", "volumeClaimTemplates").alias(position, index, "metadata"),
  ]);
  template.spec!.volumes?.forEach((volume, index) => {
    if (!claims.has(volume.name)) volumes.push([volume, at.to("template", "spec").to("volumes").alias(volumes.length, index)]);
  });
  return volumes;
}

function checkStrategy(strategy: V1StatefulSetUpdateStrategy, at: Field): void {
  const { type, rollingUpdate } = strategy;
  if (type === "RollingUpdate") at.to("rollingUpdate", "partition").notNegative(rollingUpdate?.partition);
  else if (type !== "OnDelete") at.unnamed("type").invalid(strategy, "must be 'RollingUpdate' or 'OnDelete'");
  else if (rollingUpdate) at.to("rollingUpdate").invalid(rollingUpdate, "only allowed for updateStrategy 'RollingUpdate'");
}

export const statefulSet: KindRules<V1StatefulSet> = {
  naming: namingOf(label),
  prepare({ spec }, at) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.serviceName ??= "";
    spec.podManagementPolicy ??= "OrderedReady";
    spec.persistentVolumeClaimRetentionPolicy = {
      whenDeleted: "Retain",
      whenScaled: "Retain",
      ...spec.persistentVolumeClaimRetentionPolicy,
    };
    if (spec.ordinals) spec.ordinals.start ??= 0;
    const strategy = (spec.updateStrategy ??= {});
    if (!strategy.type) Object.assign(strategy, { type: "RollingUpdate", rollingUpdate: strategy.rollingUpdate ?? {} });
    if (strategy.type === "RollingUpdate" && strategy.rollingUpdate) strategy.rollingUpdate.partition ??= 0;
    dropGated(strategy.rollingUpdate, "maxUnavailable", "MaxUnavailableStatefulSet", at.to("spec", "updateStrategy").to("rollingUpdate"));
    for (const claim of spec.volumeClaimTemplates ?? []) {
      Object.assign(claim, { apiVersion: "v1", kind: "PersistentVolumeClaim", status: { phase: "Pending", ...claim.status } });
      defaultClaimSpec(claim.spec!);
    }
    prepareTemplate(spec.template, at.to("spec", "template"));
  },
  check({ spec }, root, old) {
    const at = root.to("spec");
    // The names of a StatefulSet's pods replace these.
    const template = { ...spec.template, spec: { ...spec.template.spec!, hostname: undefined, subdomain: undefined } };
    checkWorkload("StatefulSet", { ...spec, template }, at, volumesOf(spec, at));
    if (spec.podManagementPolicy !== "OrderedReady" && spec.podManagementPolicy !== "Parallel")
      at.to("podManagementPolicy").invalid(spec.podManagementPolicy, "must be 'OrderedReady' or 'Parallel'");
    checkStrategy(spec.updateStrategy!, at.to("updateStrategy"));
    for (const [key, policy] of Object.entries(spec.persistentVolumeClaimRetentionPolicy!))
      at.to("persistentVolumeClaimRetentionPolicy", key).oneOf(policy, ["Retain", "Delete"]);
    at.to("ordinals", "start").notNegative(spec.ordinals?.start);
    // Neither of the following can change, so the API server does not hold an existing StatefulSet to them.
    if (old) return;
    if (spec.serviceName) at.to("serviceName").matches(spec.serviceName, label);
    at.each("volumeClaimTemplates", spec.volumeClaimTemplates, (claim, at) => checkClaimSpec(claim.spec!, at.to("spec")));
  },
  checkChange({ spec }, at, old) {
    const names = mutable.map((name) => `'${name}'`);
    const detail = `updates to statefulset spec for fields other than ${names.slice(0, -1).join(", ")} and ${names.at(-1)} are forbidden`;
    forbidChange(without(spec, ...mutable), without(old.spec, ...mutable), at.to("spec"), detail);
  },
};
