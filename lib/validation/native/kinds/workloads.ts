// Deployments, DaemonSets and ReplicaSets, which keep the pods of a template running.
import type {
  V1DaemonSet,
  V1Deployment,
  V1DeploymentStrategy,
  V1LabelSelector,
  V1PodTemplateSpec,
  V1ReplicaSet,
  V1Volume,
} from "@kubernetes/client-node";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { checkSelector, checkSelectsTemplate } from "../labels";
import { checkTemplate, prepareTemplate } from "../pod/spec";
import { checkCountOrPercentage, checkUnchanged, countOf } from "../values";

interface WorkloadSpec {
  selector?: V1LabelSelector;
  template?: V1PodTemplateSpec;
  replicas?: number;
  minReadySeconds?: number;
}

type Controller = "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet";

/** What all these kinds, and StatefulSets, have in common. `at` is the spec. */
export function checkWorkload(kind: Controller, spec: WorkloadSpec, at: Field, volumes?: [V1Volume, Field][]): void {
  const { selector, template = {} } = spec;
  const [selectorAt, templateAt, pod] = [at.to("selector"), at.to("template"), template.spec!];
  at.to("replicas").notNegative(spec.replicas);
  at.to("minReadySeconds").notNegative(spec.minReadySeconds);
  if (kind !== "DaemonSet") selectorAt.needs(selector);
  if (selector && !selector.matchLabels && !selector.matchExpressions) {
    const detail = `empty selector is invalid for ${kind === "ReplicaSet" ? "deployment" : kind.toLowerCase()}`;
    selectorAt.invalid(selector, detail, "Give the labels of its pods under matchLabels.");
  }
  const isUsable = at.passes(() => checkSelector(selector, selectorAt));
  if (isUsable) checkSelectsTemplate(selector, template.metadata?.labels, templateAt);
  else if (kind !== "DaemonSet")
    selectorAt.invalid(selector, kind === "StatefulSet" ? "" : "invalid label selector", "This selector is invalid.");
  checkTemplate(template, templateAt, volumes);
  const podAt = templateAt.to("spec");
  if (pod.restartPolicy !== "Always")
    podAt.to("restartPolicy").unsupported(pod.restartPolicy!, ["Always"], 'Must be "Always". For work that ends, use a Job.');
  if (pod.activeDeadlineSeconds === undefined) return;
  const detail = `activeDeadlineSeconds in ${kind === "Deployment" ? "ReplicaSet" : kind} is not Supported`;
  podAt.to("activeDeadlineSeconds").forbidden(detail, `The pods of a ${kind} cannot have a deadline. For work that ends, use a Job.`);
}

function checkSelectorUnchanged({ spec }: { spec: WorkloadSpec }, at: Field, old: { spec: WorkloadSpec }): void {
  checkUnchanged(spec.selector, old.spec.selector, at.to("spec", "selector"));
}

function checkDeploymentStrategy(strategy: V1DeploymentStrategy, at: Field): void {
  const { type, rollingUpdate } = strategy;
  const rolling = at.to("rollingUpdate");
  if (type === "Recreate") {
    if (rollingUpdate)
      rolling.forbidden("may not be specified when strategy `type` is 'Recreate'", 'Remove this, or use the type "RollingUpdate".');
  } else if (type !== "RollingUpdate") at.unnamed("type").unsupported(type!, ["Recreate", "RollingUpdate"]);
  else {
    const { maxSurge, maxUnavailable } = rollingUpdate!;
    checkCountOrPercentage(maxUnavailable, rolling.to("maxUnavailable"));
    checkCountOrPercentage(maxSurge, rolling.to("maxSurge"), { mayExceedAll: true });
    if (countOf(maxUnavailable) === 0 && countOf(maxSurge) === 0)
      rolling.to("maxUnavailable").invalid(maxUnavailable, "may not be 0 when `maxSurge` is 0");
  }
}

export const deployment: KindRules<V1Deployment> = {
  prepare({ spec }, at) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    const strategy = (spec.strategy ??= {});
    if ((strategy.type ??= "RollingUpdate") === "RollingUpdate")
      strategy.rollingUpdate = { maxSurge: "25%", maxUnavailable: "25%", ...strategy.rollingUpdate };
    prepareTemplate(spec.template, at.to("spec", "template"));
  },
  check({ spec }, root) {
    const [at, deadline] = [root.to("spec"), spec.progressDeadlineSeconds!];
    checkWorkload("Deployment", spec, at);
    checkDeploymentStrategy(spec.strategy!, at.to("strategy"));
    at.to("revisionHistoryLimit").notNegative(spec.revisionHistoryLimit);
    at.to("progressDeadlineSeconds").notNegative(deadline);
    if (deadline <= (spec.minReadySeconds ?? 0))
      at.to("progressDeadlineSeconds").invalid(
        deadline,
        "must be greater than minReadySeconds",
        `Must be above minReadySeconds, but is ${deadline}.`,
      );
  },
  checkChange: checkSelectorUnchanged,
};

export const replicaSet: KindRules<V1ReplicaSet> = {
  prepare({ spec }, at) {
    spec.replicas ??= 1;
    prepareTemplate(spec.template!, at.to("spec", "template"));
  },
  check: ({ spec }, at) => checkWorkload("ReplicaSet", spec, at.to("spec")),
  checkChange: checkSelectorUnchanged,
};

export const daemonSet: KindRules<V1DaemonSet> = {
  prepare({ spec }, at) {
    spec.revisionHistoryLimit ??= 10;
    const strategy = (spec.updateStrategy ??= {});
    if ((strategy.type ??= "RollingUpdate") === "RollingUpdate")
      strategy.rollingUpdate = { maxSurge: 0, maxUnavailable: 1, ...strategy.rollingUpdate };
    else if (strategy.rollingUpdate) strategy.rollingUpdate = { maxSurge: 0, maxUnavailable: 0, ...strategy.rollingUpdate };
    prepareTemplate(spec.template, at.to("spec", "template"));
  },
  check({ spec }, root) {
    const at = root.to("spec");
    checkWorkload("DaemonSet", spec, at);
    at.to("revisionHistoryLimit").notNegative(spec.revisionHistoryLimit);
    const { type, rollingUpdate: { maxSurge, maxUnavailable } = {} } = spec.updateStrategy!;
    at.to("updateStrategy").unnamed("type").oneOf(type, ["RollingUpdate", "OnDelete"]);
    if (type !== "RollingUpdate") return;
    const rolling = at.to("updateStrategy", "rollingUpdate");
    checkCountOrPercentage(maxUnavailable, rolling.to("maxUnavailable"));
    checkCountOrPercentage(maxSurge, rolling.to("maxSurge"));
    if (countOf(maxUnavailable) && countOf(maxSurge))
      rolling.to("maxSurge").invalid(maxSurge, "may not be set when maxUnavailable is non-zero", "To surge, also set maxUnavailable to 0.");
    if (!countOf(maxUnavailable) && !countOf(maxSurge))
      rolling.to("maxUnavailable").required("cannot be 0 when maxSurge is 0", "Cannot be 0 when maxSurge is 0.");
  },
  checkChange: checkSelectorUnchanged,
};
