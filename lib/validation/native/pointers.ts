// Go drops a zero, a false or an empty string unless the field is a pointer. OpenAPI does not say which fields are, so they are listed here,
// for the kinds that have rules. A bare name is a pointer in every type that has it.
const pointers = new Set(
  `activeDeadlineSeconds allocateLoadBalancerNodePorts allowPrivilegeEscalation appProtocol automountServiceAccountToken averageUtilization
  backoffLimit backoffLimitPerIndex blockOwnerDeletion cachingMode completionMode completions controller defaultMode
  deletionGracePeriodSeconds enableServiceLinks endPort expirationSeconds failedJobsHistoryLimit fsGroup fsGroupChangePolicy
  gmsaCredentialSpec gmsaCredentialSpecName hostnameOverride hostProcess hostUsers immutable ingressClassName internalTrafficPolicy
  ipFamilyPolicy loadBalancerClass localhostProfile managedBy manualSelector maxFailedIndexes maxSurge maxUnavailable minAvailable
  minDomains minReplicas mode mountPropagation nodeAffinityPolicy nodeTaintsPolicy optional parallelism pathType podReplacementPolicy
  preemptionPolicy priority privileged procMount progressDeadlineSeconds readOnlyRootFilesystem recursiveReadOnly replicas
  resourceClaimName resourceClaimTemplateName revisionHistoryLimit runAsGroup runAsNonRoot runAsUser runAsUserName runtimeClassName
  selectPolicy seLinuxChangePolicy setHostnameAsFQDN shareProcessNamespace stabilizationWindowSeconds startingDeadlineSeconds stopSignal
  storageClassName succeededCount succeededIndexes successfulJobsHistoryLimit supplementalGroupsPolicy suspend
  targetCPUUtilizationPercentage terminationGracePeriodSeconds timeZone tolerationSeconds trafficDistribution ttlSecondsAfterFinished
  unhealthyPodEvictionPolicy volumeAttributesClassName volumeMode
  AzureDiskVolumeSource.fsType AzureDiskVolumeSource.kind AzureDiskVolumeSource.readOnly ClientIPConfig.timeoutSeconds
  Container.restartPolicy CSIVolumeSource.fsType CSIVolumeSource.readOnly EphemeralContainer.restartPolicy FCVolumeSource.lun
  GRPCAction.service HostPathVolumeSource.type HPAScalingRules.policies
  NetworkPolicyPort.port NetworkPolicyPort.protocol PodDNSConfigOption.value
  PodFailurePolicyOnExitCodesRequirement.containerName RollingUpdateStatefulSetStrategy.partition TypedLocalObjectReference.apiGroup
  TypedObjectReference.apiGroup TypedObjectReference.namespace`.split(/\s+/),
);

export function isPointer(typeName: string, field: string): boolean {
  return pointers.has(field) || pointers.has(`${typeName}.${field}`);
}
