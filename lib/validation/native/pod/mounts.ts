// How a container uses the pod's volumes: as folders, or as block devices.
import type { V1Container, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import type { Field } from "../field";
import { noBacksteps, relativePath } from "../text-rules";

/** The pod's volumes by name. One that is invalid maps to undefined, since the API server then acts as if it were not there. */
export type Volumes = Map<string, V1Volume | undefined>;

function checkVolumeExists(name: string, volumes: Volumes, at: Field): void {
  if (volumes.get(name)) return;
  if (volumes.has(name)) at.notFound(name, "The volume of this name is invalid, so it cannot be used.", []);
  else at.notFound(name, "The pod has no volume of this name. Add it under volumes.", volumes.keys());
}

function checkMountOptions(mount: V1VolumeMount, container: V1Container, list: Field, index: number): void {
  const { subPath, subPathExpr, mountPropagation, recursiveReadOnly } = mount;
  const at = (key: string): Field => list.unnamed(index).to(key);
  if (subPath) at("subPath").matches(subPath, relativePath);
  if (subPathExpr) at("subPathExpr").matches(subPathExpr, relativePath);
  if (subPath && subPathExpr)
    list
      .to(index, "subPathExpr")
      .invalid(subPathExpr, "subPathExpr and subPath are mutually exclusive", "Use either subPath or subPathExpr, not both.");
  if (mountPropagation !== undefined) at("mountPropagation").oneOf(mountPropagation, ["Bidirectional", "HostToContainer", "None"]);
  if (mountPropagation === "Bidirectional" && !container.securityContext?.privileged)
    at("mountPropagation").forbidden("Bidirectional mount propagation is available only to privileged containers");
  if (recursiveReadOnly === undefined) return;
  at("recursiveReadOnly").oneOf(recursiveReadOnly, ["Disabled", "Enabled", "IfPossible"]);
  if (recursiveReadOnly !== "Enabled" && recursiveReadOnly !== "IfPossible") return;
  if (!mount.readOnly) at("recursiveReadOnly").forbidden("may only be specified when readOnly is true");
  if ((mountPropagation ?? "None") !== "None")
    at("recursiveReadOnly").forbidden("may only be specified when mountPropagation is None or not specified");
}

function checkDevices({ volumeMounts = [], volumeDevices }: V1Container, volumes: Volumes, at: Field): void {
  const [names, paths] = [new Set<string>(), new Set<string>()];
  const mounts = new Map(volumeMounts.map(({ name, mountPath }) => [name, mountPath]));
  at.each("volumeDevices", volumeDevices, ({ name, devicePath }, at) => {
    const [nameAt, pathAt, volume] = [at.to("name"), at.to("devicePath"), volumes.get(name)];
    nameAt.needs(name);
    if (names.has(name)) nameAt.invalid(name, "must be unique");
    if (volume && !volume.persistentVolumeClaim && !volume.ephemeral)
      nameAt.invalid(name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode");
    checkVolumeExists(name, volumes, nameAt);
    pathAt.needs(devicePath);
    if (paths.has(devicePath)) pathAt.invalid(devicePath, "must be unique");
    if (noBacksteps.problems(devicePath).length > 0) pathAt.invalid(devicePath, "can not contain backsteps ('..')", noBacksteps.plain);
    else paths.add(devicePath);
    if (mounts.has(name)) nameAt.invalid(name, "must not already exist in volumeMounts");
    if ([...mounts.values()].includes(devicePath)) pathAt.invalid(devicePath, "must not already exist as a path in volumeMounts");
    if (name) names.add(name);
  });
}

export function checkMounts(container: V1Container, volumes: Volumes, at: Field): void {
  const [list, paths] = [at.to("volumeMounts"), new Set<string>()];
  const devices = container.volumeDevices && new Map(container.volumeDevices.map(({ name, devicePath }) => [name, devicePath]));
  container.volumeMounts?.forEach((mount, index) => {
    const { name, mountPath } = mount;
    const [nameAt, pathAt] = [list.to(index, "name"), list.to(index, "mountPath")];
    nameAt.needs(name);
    checkVolumeExists(name, volumes, nameAt);
    pathAt.needs(mountPath);
    if (paths.has(mountPath)) pathAt.invalid(mountPath, "must be unique", "Another volume is already mounted here.");
    paths.add(mountPath);
    if (devices?.has(name)) nameAt.invalid(name, "must not already exist in volumeDevices");
    if (devices && [...devices.values()].includes(mountPath))
      pathAt.invalid(mountPath, "must not already exist as a path in volumeDevices");
    checkMountOptions(mount, container, list, index);
  });
  if (devices) checkDevices(container, volumes, at);
}
