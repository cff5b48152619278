import type { V1DownwardAPIVolumeFile, V1KeyToPath, V1ProjectedVolumeSource, V1Volume } from "@kubernetes/client-node";
import { checkClaimSpec } from "../claim-spec";
import type { Field } from "../field";
import { checkAnnotationMap, checkLabelMap } from "../labels";
import { filePath, label, noBacksteps } from "../text-rules";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api";
import type { Volumes } from "./mounts";
import { driverChecks, neededFields, type SourceChecks, type SourceName } from "./volume-drivers";

/** In the API server's order, which decides the source that is called one too many. */
const sourceNames =
  `emptyDir hostPath gitRepo gcePersistentDisk awsElasticBlockStore secret nfs iscsi glusterfs flocker persistentVolumeClaim
  rbd cinder cephfs quobyte downwardAPI fc flexVolume configMap azureFile vsphereVolume photonPersistentDisk portworxVolume azureDisk storageos
  projected scaleIO csi ephemeral`.split(/\s+/) as SourceName[];
const serverNames: Record<string, string> = { gcePersistentDisk: "persistentDisk" };
const hostPathTypes = ["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];

function checkMode(mode: number | undefined, at: Field): void {
  if (mode === undefined || (mode >= 0 && mode <= 0o777)) return;
  const meant = /^[0-7]{3}$/.test(String(mode)) ? ` Write 0${mode} in YAML, or ${parseInt(String(mode), 8)} in JSON.` : "";
  at.invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive", `Must be a file mode from 0 to 0777 in octal.${meant}`);
}

function checkFile({ path, mode }: { path: string; mode?: number }, at: Field): void {
  if (at.to("path").needs(path)) at.to("path").matches(path, filePath);
  checkMode(mode, at.to("mode"));
}

function checkKeyFile(file: V1KeyToPath, at: Field): void {
  at.to("key").needs(file.key);
  checkFile(file, at);
}

function checkDownwardFile(file: V1DownwardAPIVolumeFile, at: Field): void {
  checkFile(file, at);
  if (file.fieldRef) checkFieldRef(file.fieldRef, "file", at.to("fieldRef"));
  else if (file.resourceFieldRef) checkResourceFieldRef(file.resourceFieldRef, "file", at.to("resourceFieldRef"));
  else at.required("one of fieldRef and resourceFieldRef is required", "Give fieldRef or resourceFieldRef.");
  if (file.fieldRef && file.resourceFieldRef) at.invalid("resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
}

function checkKeyFiles({ defaultMode, items }: { defaultMode?: number; items?: V1KeyToPath[] }, at: Field): void {
  checkMode(defaultMode, at.to("defaultMode"));
  at.each("items", items, checkKeyFile);
}

function checkProjected({ defaultMode, sources }: V1ProjectedVolumeSource, volume: Field): void {
  checkMode(defaultMode, volume.to("defaultMode"));
  const paths = new Set<string>();
  function claimPath(path: string, owner: string, ...steps: (string | number)[]): void {
    if (path && paths.has(path))
      volume.unnamed("sources", ...steps, "path").invalid(owner, "conflicting duplicate paths", "Another file has this path.");
    paths.add(path);
  }
  sources?.forEach((source, index) => {
    const at = volume.to("sources", index);
    for (const key of ["secret", "configMap"] as const) {
      if (!source[key]) continue;
      const { name = "", items } = source[key];
      at.to(key, "name").needs(name);
      at.to(key).each("items", items, checkKeyFile);
      items?.forEach(({ path }, item) => claimPath(path, name, index, key, "items", item));
    }
    source.downwardAPI?.items?.forEach((file, item) => {
      checkDownwardFile(file, at.to("downwardAPI").unnamed("items", item));
      claimPath(file.path, file.path, index, "downwardAPI", "items", item);
    });
    if (source.serviceAccountToken) {
      const { expirationSeconds = 0, path } = source.serviceAccountToken;
      const [expiry, pathAt] = [
        at.to("serviceAccountToken", "expirationSeconds"),
        volume.alias("path", "sources", index, "serviceAccountToken", "path"),
      ];
      if (expirationSeconds < 600)
        expiry.invalid(expirationSeconds, "may not specify a duration less than 10 minutes", "Must be 600 or more.");
      if (expirationSeconds > 2 ** 32) expiry.invalid(expirationSeconds, "may not specify a duration larger than 2^32 seconds");
      if (pathAt.needs(path)) pathAt.matches(path, filePath);
    }
    if (Object.keys(source).length > 1)
      at.forbidden("may not specify more than 1 volume type per source", "Give each source an item of its own.");
  });
}

const sourceChecks: SourceChecks = {
  ...driverChecks,
  secret: checkKeyFiles,
  configMap: checkKeyFiles,
  projected: checkProjected,
  emptyDir({ sizeLimit }, at) {
    if (sizeLimit?.startsWith("-")) at.to("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity", "Must be 0 or more.");
  },
  hostPath({ path, type }, at) {
    at.to("path").matches(path, noBacksteps);
    if (path) at.to("type").oneOf(type, hostPathTypes);
  },
  downwardAPI({ defaultMode, items }, at) {
    checkMode(defaultMode, at.to("defaultMode"));
    items?.forEach((file, index) => checkDownwardFile(file, at.unnamed("items", index)));
  },
  ephemeral({ volumeClaimTemplate }, at) {
    if (!volumeClaimTemplate) return;
    const { labels, annotations, ...others } = volumeClaimTemplate.metadata ?? {};
    const metadata = at.to("volumeClaimTemplate", "metadata");
    checkLabelMap(labels, metadata.to("labels"));
    checkAnnotationMap(annotations, metadata.to("annotations"));
    for (const key of Object.keys(others)) metadata.to(key).forbidden("cannot be set", "Only labels and annotations may be set here.");
    checkClaimSpec(volumeClaimTemplate.spec, at.to("volumeClaimTemplate", "spec"));
  },
};

function checkSource(volume: V1Volume, at: Field): void {
  const [first, ...others] = sourceNames.filter((name) => volume[name]);
  // A volume with no source is an emptyDir, so one that is not listed belongs to a later Kubernetes.
  if (!first) return;
  for (const other of others) {
    const otherAt = at.alias(other === "cephfs" ? "cephFS" : other === "downwardAPI" ? "downwarAPI" : other, other);
    otherAt.forbidden("may not specify more than 1 volume type", `Use either ${first} or ${other}, not both.`);
  }
  const [source, sourceAt] = [volume[first] as Record<string, unknown>, at.alias(serverNames[first] ?? first, first)];
  for (const key of neededFields[first] ?? []) sourceAt.to(key).needs(source[key]);
  (sourceChecks[first] as ((source: unknown, at: Field) => void) | undefined)?.(source, sourceAt);
}

export function checkVolumes(declared: [V1Volume, Field][]): Volumes {
  const volumes: Volumes = new Map();
  for (const [volume, at] of declared) {
    const { name } = volume;
    const isValid = at.passes(() => {
      // The API server drops an image volume as a whole, with its mounts. It stays here, so that the others keep their places.
      if (volume.image) return;
      checkSource(volume, at);
      if (at.to("name").needs(name)) at.to("name").matches(name, label);
      if (volumes.get(name)) at.to("name").duplicate(name);
    });
    volumes.set(name, volumes.get(name) ?? (isValid ? volume : undefined));
  }
  return volumes;
}
