// The defaults that the API server gives a pod's spec, also in a template. Everything here modifies its argument.
import type { V1Container, V1HTTPGetAction, V1PersistentVolumeClaimSpec, V1PodSpec, V1Probe, V1Volume } from "@kubernetes/client-node";
import { roundResources } from "../quantity";

const defaultFileMode = 0o644;

const component = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const host = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const reference = new RegExp(
  `^(?:${host}(?:\\.${host})*(?::\\d+)?/)?${component}(?:/${component})*(?::(\\w[\\w.-]{0,127}))?(@sha(?:256|384|512):[a-f\\d]{64,128})?$`,
);

/** Whether the tag is `latest`, which it also is when there is neither tag nor digest. An image that does not parse has no tag. */
function isLatest(image = ""): boolean {
  const [whole, tag, digest] = (image.length < 600 && reference.exec(image)) || [];
  return whole !== undefined && (tag === "latest" || (!tag && !digest));
}

function defaultHttpGet(action: V1HTTPGetAction | undefined): void {
  if (!action) return;
  action.path ??= "/";
  action.scheme ??= "HTTP";
}

function defaultProbe(probe: V1Probe | undefined): void {
  if (!probe) return;
  probe.timeoutSeconds ??= 1;
  probe.periodSeconds ??= 10;
  probe.successThreshold ??= 1;
  probe.failureThreshold ??= 3;
  defaultHttpGet(probe.httpGet);
  if (probe.grpc) probe.grpc.service ??= "";
}

function defaultSelectors(
  source: Pick<NonNullable<NonNullable<V1Container["env"]>[number]["valueFrom"]>, "fieldRef" | "resourceFieldRef">,
): void {
  if (source.fieldRef) source.fieldRef.apiVersion ??= "v1";
  if (source.resourceFieldRef) source.resourceFieldRef.divisor ??= "0";
}

function defaultContainer(container: V1Container): void {
  container.imagePullPolicy ??= isLatest(container.image) ? "Always" : "IfNotPresent";
  container.terminationMessagePath ??= "/dev/termination-log";
  container.terminationMessagePolicy ??= "File";
  for (const port of container.ports ?? []) port.protocol ??= "TCP";
  for (const { valueFrom } of container.env ?? []) if (valueFrom) defaultSelectors(valueFrom);
  [container.livenessProbe, container.readinessProbe, container.startupProbe].forEach(defaultProbe);
  defaultHttpGet(container.lifecycle?.postStart?.httpGet);
  defaultHttpGet(container.lifecycle?.preStop?.httpGet);
  roundResources(container.resources?.limits);
  roundResources(container.resources?.requests);
}

export function defaultClaimSpec(spec: V1PersistentVolumeClaimSpec): void {
  spec.volumeMode ??= "Filesystem";
  roundResources(spec.resources?.limits);
  roundResources(spec.resources?.requests);
}

function defaultVolume(volume: V1Volume): void {
  if (Object.keys(volume).length === 1) volume.emptyDir = {};
  for (const files of [volume.secret, volume.configMap, volume.downwardAPI, volume.projected])
    if (files) files.defaultMode ??= defaultFileMode;
  if (volume.hostPath) volume.hostPath.type ??= "";
  if (volume.azureDisk) volume.azureDisk.readOnly ??= false;
  if (volume.ephemeral?.volumeClaimTemplate) defaultClaimSpec(volume.ephemeral.volumeClaimTemplate.spec);
  volume.downwardAPI?.items?.forEach(defaultSelectors);
  for (const { downwardAPI, serviceAccountToken } of volume.projected?.sources ?? []) {
    downwardAPI?.items?.forEach(defaultSelectors);
    if (serviceAccountToken) serviceAccountToken.expirationSeconds ??= 3600;
  }
}

export function defaultPodSpec(spec: V1PodSpec): void {
  spec.dnsPolicy ??= "ClusterFirst";
  spec.restartPolicy ??= "Always";
  spec.schedulerName ??= "default-scheduler";
  spec.securityContext ??= {};
  spec.terminationGracePeriodSeconds ??= 30;
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  if (account) spec.serviceAccountName = spec.serviceAccount = account;
  for (const containers of [spec.initContainers, spec.containers, spec.ephemeralContainers]) containers?.forEach(defaultContainer);
  spec.volumes?.forEach(defaultVolume);
  [spec.overhead, spec.resources?.limits, spec.resources?.requests].forEach(roundResources);
}

/** The further defaults that a Pod gets, and a template does not. */
export function defaultPod(spec: V1PodSpec): void {
  spec.enableServiceLinks ??= true;
  for (const { resources, ports = [] } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    if (spec.hostNetwork) for (const port of ports) port.hostPort ??= port.containerPort || undefined;
  }
}
