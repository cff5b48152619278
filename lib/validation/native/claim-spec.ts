// The spec of a PersistentVolumeClaim, which StatefulSets and ephemeral volumes also hold.
import type { V1PersistentVolumeClaimSpec, V1TypedObjectReference } from "@kubernetes/client-node";
import type { Field } from "./field";
import { checkSelector } from "./labels";
import { amountOf } from "./quantity";
import { label, subdomain } from "./text-rules";

const accessModes = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

function checkDataSource(source: V1TypedObjectReference | undefined, at: Field): void {
  if (!source) return;
  const { apiGroup, kind, name, namespace } = source;
  at.to("name").needs(name);
  at.to("kind").needs(kind);
  if (apiGroup) at.to("apiGroup").matches(apiGroup, subdomain);
  else if (kind !== "PersistentVolumeClaim")
    at.invalid(kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup", "Give the apiGroup of this kind.");
  if (namespace) at.to("namespace").matches(namespace, label);
}

export function checkClaimSpec(spec: V1PersistentVolumeClaimSpec, at: Field): void {
  const { accessModes: modes = [], dataSource, dataSourceRef } = spec;
  if (modes.length === 0)
    at.to("accessModes").required("at least 1 access mode is required", "Give an access mode, such as ReadWriteOnce.");
  modes.forEach((mode, index) => at.to("accessModes").unnamed(index).oneOf(mode, accessModes));
  if (modes.includes("ReadWriteOncePod") && modes.some((mode) => mode !== "ReadWriteOncePod" && accessModes.includes(mode)))
    at.to("accessModes").forbidden("may not use ReadWriteOncePod with other access modes");
  checkSelector(spec.selector, at.to("selector"));

  const [size, sizeAt] = [spec.resources?.requests?.storage, at.to("resources").unnamed("requests").key("storage")];
  if (size === undefined) sizeAt.required(undefined, "Give the size under resources.requests.storage.");
  else if (amountOf(size) <= 0n) sizeAt.invalid(size, "must be greater than zero");

  for (const key of ["storageClassName", "volumeAttributesClassName"] as const) if (spec[key]) at.to(key).matches(spec[key], subdomain);
  at.to("volumeMode").oneOf(spec.volumeMode, ["Block", "Filesystem"]);
  checkDataSource(dataSource, at.to("dataSource"));
  checkDataSource(dataSourceRef, at.to("dataSourceRef"));
  if (!dataSource || !dataSourceRef) return;
  if (dataSourceRef.namespace) at.invalid("dataSource", "may not be specified when dataSourceRef.namespace is specified");
  else if ((["apiGroup", "kind", "name"] as const).some((key) => dataSource[key] !== dataSourceRef[key]))
    at.unnamed("dataSource").invalid(dataSource, "must match dataSourceRef");
}
