// The API server silently drops the fields of a feature that is switched off. These are off by default in Kubernetes 1.34.
import type { V1PodSpec } from "@kubernetes/client-node";
import type { Field } from "../field";

function warnOfGate(gate: string, at: Field): void {
  at.warn(`Kubernetes 1.34 drops this, unless the cluster has the feature gate ${gate} on.`);
}

export function dropGated<Holder extends object>(holder: Holder | undefined, key: keyof Holder & string, gate: string, at: Field): void {
  if (holder?.[key] === undefined) return;
  delete holder[key];
  warnOfGate(gate, at.to(key));
}

export function dropGatedPodFields(spec: V1PodSpec, at: Field): void {
  dropGated(spec, "hostnameOverride", "HostnameOverride", at);
  for (const list of ["initContainers", "containers"] as const) {
    at.each(list, spec[list], (container, at) => {
      dropGated(container, "restartPolicyRules", "ContainerRestartRules", at);
      if (list === "containers" || container.restartPolicy !== "Always") dropGated(container, "restartPolicy", "ContainerRestartRules", at);
      if (container.lifecycle?.stopSignal !== undefined) {
        dropGated(container.lifecycle, "stopSignal", "ContainerStopSignals", at.to("lifecycle"));
        if (Object.keys(container.lifecycle).length === 0) delete container.lifecycle;
      }
      at.each("env", container.env, ({ valueFrom }, at) => dropGated(valueFrom, "fileKeyRef", "EnvFiles", at.to("valueFrom")));
    });
  }
  at.each("volumes", spec.volumes, (volume, at) => {
    if (volume.image) {
      warnOfGate("ImageVolume", at.to("image"));
      for (const key of Object.keys(volume)) if (key !== "name" && key !== "image") Reflect.deleteProperty(volume, key);
    }
    at.to("projected").each("sources", volume.projected?.sources, (source, at) => {
      dropGated(source, "clusterTrustBundle", "ClusterTrustBundleProjection", at);
      dropGated(source, "podCertificate", "PodCertificateRequest", at);
    });
  });
}
