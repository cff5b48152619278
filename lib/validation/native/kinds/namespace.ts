import type { V1Namespace } from "@kubernetes/client-node";
import { namespaceNameLabel } from "@/lib/policy/match";
import { checkFinalizerName } from "../labels";
import type { KindRules } from "../kind-rules";
import { label, namingOf, qualified } from "../text-rules";

export const namespace: KindRules<V1Namespace> = {
  naming: namingOf(label),
  prepare({ metadata, spec }, _at, old) {
    if (metadata.name) metadata.labels = { ...metadata.labels, [namespaceNameLabel]: metadata.name };
    const { finalizers = [] } = old?.spec ?? spec;
    spec.finalizers = finalizers.includes("kubernetes") ? finalizers : [...finalizers, "kubernetes"];
  },
  check({ spec }, root) {
    spec.finalizers!.forEach((name, index) => {
      const at = root.to("spec", "finalizers").unnamed(index);
      at.matches(name, qualified);
      checkFinalizerName(name, at);
    });
  },
};
