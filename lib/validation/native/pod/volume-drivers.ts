// The volumes that a storage driver provides. Most only have fields that must not be empty.
import type { V1Volume } from "@kubernetes/client-node";
import { exceedsBytes, lowerCase } from "@/lib/cel/go/print";
import type { Field } from "../field";
import { label, relativePath, subdomain } from "../text-rules";

export type SourceName = Exclude<keyof V1Volume, "name">;
export type SourceChecks = { [Name in SourceName]?: (source: NonNullable<V1Volume[Name]>, at: Field) => void };

export const neededFields: { [Name in SourceName]?: (keyof NonNullable<V1Volume[Name]>)[] } = {
  awsElasticBlockStore: ["volumeID"],
  azureDisk: ["diskName", "diskURI"],
  azureFile: ["secretName", "shareName"],
  cephfs: ["monitors"],
  cinder: ["volumeID"],
  configMap: ["name"],
  csi: ["driver"],
  ephemeral: ["volumeClaimTemplate"],
  flexVolume: ["driver"],
  gcePersistentDisk: ["pdName"],
  gitRepo: ["repository"],
  glusterfs: ["endpoints", "path"],
  hostPath: ["path"],
  iscsi: ["targetPortal", "iqn"],
  nfs: ["server", "path"],
  persistentVolumeClaim: ["claimName"],
  photonPersistentDisk: ["pdID"],
  portworxVolume: ["volumeID"],
  quobyte: ["registry", "volume"],
  rbd: ["monitors", "image"],
  scaleIO: ["gateway", "system", "volumeName"],
  secret: ["secretName"],
  storageos: ["volumeName"],
  vsphereVolume: ["volumePath"],
};

function checkSecretName(reference: { name?: string } | undefined, at: Field): void {
  if (reference) at.to("secretRef", "name").needs(reference.name);
}

function checkPartition({ partition }: { partition?: number }, at: Field): void {
  if (partition) at.to("partition").between(partition, 1, 255);
}

function checkIscsiName(name: string | undefined, at: Field): void {
  if (!name) return;
  if (!/^(iqn|eui|naa)/.test(name)) at.invalid(name, "must be valid format starting with iqn, eui, or naa");
  else if (
    !/^iqn(?=\.)|^eui.[a-zA-Z\d]{16}$|^naa.[a-zA-Z\d]{32}$/.test(name) ||
    (name.startsWith("iqn") && !/iqn\.\d{4}-\d{2}\.[a-zA-Z\d.-]+:[^,;*&$|\s]+$/.test(name))
  )
    at.invalid(name, "must be valid format");
}

export const driverChecks: SourceChecks = {
  awsElasticBlockStore: checkPartition,
  gcePersistentDisk: checkPartition,
  cinder: ({ secretRef }, at) => checkSecretName(secretRef, at),
  gitRepo: ({ directory }, at) => at.to("directory").matches(directory, relativePath),
  azureDisk({ cachingMode, kind, diskURI }, at) {
    at.to("cachingMode").oneOf(cachingMode, ["None", "ReadOnly", "ReadWrite"]);
    at.to("kind").oneOf(kind, ["Dedicated", "Managed", "Shared"]);
    const [start, form] =
      kind === "Managed"
        ? ["/subscriptions/", "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}"]
        : ["https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"];
    if (!diskURI.startsWith(start)) at.to("diskURI").unsupported(diskURI, [form]);
  },
  csi({ driver, nodePublishSecretRef }, at) {
    if (exceedsBytes(driver, 63)) at.to("driver").tooLong(63);
    if (driver) at.to("driver").matches(driver, { ...subdomain, problems: (name) => subdomain.problems(lowerCase(name)) });
    const nameAt = at.to("nodePublishSecretRef", "name");
    if (nodePublishSecretRef && nameAt.needs(nodePublishSecretRef.name))
      at.alias("name", "nodePublishSecretRef", "name").matches(nodePublishSecretRef.name, subdomain);
  },
  fc({ targetWWNs, wwids, lun }, at) {
    if (!targetWWNs && !wwids) at.to("targetWWNs").required("must specify either targetWWNs or wwids, but not both");
    if (targetWWNs && wwids) at.to("targetWWNs").invalid(targetWWNs, "targetWWNs and wwids can not be specified simultaneously");
    if (targetWWNs && lun === undefined) at.to("lun").required("lun is required if targetWWNs is specified");
    if (targetWWNs) at.to("lun").between(lun, 0, 255);
  },
  flexVolume({ options = {} }, at) {
    for (const key of Object.keys(options))
      if (/(^|\.)(kubernetes|k8s)\.io$/i.test(key.split("/")[0]!))
        at.to("options").key(key).invalid(key, "kubernetes.io and k8s.io namespaces are reserved");
  },
  flocker({ datasetName, datasetUUID }, at) {
    if (!datasetName && !datasetUUID) at.required("one of datasetName and datasetUUID is required", "Give datasetName or datasetUUID.");
    if (datasetName && datasetUUID) at.invalid("resource", "datasetName and datasetUUID can not be specified simultaneously");
    if (datasetName?.includes("/")) at.to("datasetName").invalid(datasetName, "must not contain '/'");
  },
  iscsi({ iqn, lun, initiatorName, chapAuthDiscovery, chapAuthSession, secretRef }, at) {
    checkIscsiName(iqn, at.to("iqn"));
    checkIscsiName(initiatorName, at.alias("initiatorname", "initiatorName"));
    at.to("lun").between(lun, 0, 255);
    if (chapAuthDiscovery || chapAuthSession) at.to("secretRef").needs(secretRef);
  },
  nfs({ path }, at) {
    if (!path.startsWith("/")) at.to("path").invalid(path, "must be an absolute path");
  },
  quobyte({ registry, tenant = "" }, at) {
    if (registry && exceedsBytes(tenant, 64)) at.to("tenant").required("must be a UUID and may not exceed a length of 64 characters");
    else if (registry && !registry.split(",").every((pair) => /^(\[.*\]|[^:]*):[^:]*$/.test(pair)))
      at.to("registry").invalid(registry, "must be a host:port pair or multiple pairs separated by commas");
  },
  storageos({ volumeName, volumeNamespace, secretRef }, at) {
    at.to("volumeName").matches(volumeName, label);
    at.to("volumeNamespace").matches(volumeNamespace, label);
    checkSecretName(secretRef, at);
  },
};
