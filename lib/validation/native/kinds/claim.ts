import type { V1PersistentVolumeClaim, V1PersistentVolumeClaimSpec, V1TypedLocalObjectReference } from "@kubernetes/client-node";
import { checkClaimSpec } from "../claim-spec";
import type { KindRules } from "../kind-rules";
import { defaultClaimSpec } from "../pod/defaults";
import { dropGated } from "../pod/feature-gates";
import { amountOf } from "../quantity";
import { checkUnchanged, forbidChange, without } from "../values";

const classAnnotation = "volume.beta.kubernetes.io/storage-class";

function isOriginalSource({ apiGroup = "", kind }: V1TypedLocalObjectReference): boolean {
  return (kind === "PersistentVolumeClaim" && !apiGroup) || (kind === "VolumeSnapshot" && apiGroup === "snapshot.storage.k8s.io");
}

/** The volume and the class can be set once, and a bound claim can change its size and its attributes. */
function fixedPart(spec: V1PersistentVolumeClaimSpec, old: V1PersistentVolumeClaimSpec): object {
  return {
    ...without(spec, "volumeAttributesClassName"),
    volumeName: old.volumeName && spec.volumeName,
    storageClassName: old.storageClassName === undefined ? undefined : spec.storageClassName,
    resources: { ...spec.resources, requests: without(spec.resources?.requests ?? {}, "storage") },
  };
}

export const claim: KindRules<V1PersistentVolumeClaim> = {
  lacksDefaults: true,
  prepare({ spec }, at) {
    defaultClaimSpec(spec);
    if (spec.dataSourceRef?.namespace) dropGated(spec, "dataSourceRef", "CrossNamespaceVolumeDataSource", at.to("spec"));
    if (spec.dataSource && !spec.dataSourceRef && !isOriginalSource(spec.dataSource)) delete spec.dataSource;
    const source = spec.dataSource ?? spec.dataSourceRef;
    if (!source) return;
    spec.dataSourceRef ??= source;
    spec.dataSource ??= without(spec.dataSourceRef, "namespace") as V1TypedLocalObjectReference;
  },
  check: ({ spec }, at) => checkClaimSpec(spec, at.to("spec")),
  checkChange({ metadata, spec }, root, old) {
    const at = root.to("spec");
    const detail = "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims";
    forbidChange(fixedPart(spec, old.spec), fixedPart(old.spec, old.spec), at, detail);
    const [annotation, oldAnnotation] = [metadata, old.metadata].map(({ annotations }) => annotations?.[classAnnotation]);
    const movesToField = annotation === undefined && old.spec.storageClassName === undefined && spec.storageClassName === oldAnnotation;
    if (!movesToField) checkUnchanged(annotation ?? "", oldAnnotation ?? "", root.to("metadata", "annotations").to(classAnnotation));

    const [size, oldSize] = [spec, old.spec].map(({ resources }) => amountOf(resources?.requests?.storage ?? "0")) as [bigint, bigint];
    const sizeAt = at.unnamed("resources", "requests", "storage");
    if (size < oldSize) sizeAt.forbidden(detail, "A claim cannot shrink. Create a smaller one under a new name.");
    if (size > oldSize)
      at.undecided("Growing a claim", "The cluster accepts it only if the claim is bound, and its storage class allows expansion.");
    for (const key of ["storageClassName", "volumeName"] as const)
      if (spec[key] && old.spec[key] === undefined)
        at.undecided(`Adding ${key}`, "If the cluster has given the claim one, it must be the same.");
    if (spec.volumeAttributesClassName !== old.spec.volumeAttributesClassName)
      at.undecided("Changing volumeAttributesClassName", "The cluster accepts it only if the claim is bound.");
  },
};
