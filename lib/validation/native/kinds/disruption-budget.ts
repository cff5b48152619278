import type { V1PodDisruptionBudget } from "@kubernetes/client-node";
import { pathSegmentNaming } from "../../metadata";
import type { KindRules } from "../kind-rules";
import { checkSelector } from "../labels";
import { checkCountOrPercentage } from "../values";

export const disruptionBudget: KindRules<V1PodDisruptionBudget> = {
  naming: pathSegmentNaming,
  check({ spec }, root) {
    const at = root.to("spec");
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined)
      at.unnamed("maxUnavailable").invalid(
        spec,
        "minAvailable and maxUnavailable cannot be both set",
        "Use either minAvailable or maxUnavailable, not both.",
      );
    checkCountOrPercentage(spec.minAvailable, at.to("minAvailable"));
    checkCountOrPercentage(spec.maxUnavailable, at.to("maxUnavailable"));
    checkSelector(spec.selector, at.to("selector"));
    at.to("unhealthyPodEvictionPolicy").oneOf(spec.unhealthyPodEvictionPolicy, ["AlwaysAllow", "IfHealthyBudget"]);
  },
};
