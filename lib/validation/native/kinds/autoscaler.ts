import type {
  V1HorizontalPodAutoscaler,
  V2CrossVersionObjectReference,
  V2HorizontalPodAutoscaler,
  V2HPAScalingRules,
  V2MetricSpec,
  V2MetricTarget,
} from "@kubernetes/client-node";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { dropGated } from "../pod/feature-gates";
import { checkContainerResourceName } from "../pod/resources";
import { amountOf } from "../quantity";
import { label, pathSegment } from "../text-rules";

const sources = ["object", "external", "pods", "resource", "containerResource"] as const;
const metricTypes = ["ContainerResource", "External", "Object", "Pods", "Resource"];

type Source = (typeof sources)[number];

function checkSegment(name: string, at: Field): void {
  if (at.needs(name)) at.matches(name, pathSegment);
}

function checkReference({ apiVersion = "", kind, name }: V2CrossVersionObjectReference, at: Field, needsGroup = false): void {
  checkSegment(kind, at.to("kind"));
  checkSegment(name, at.to("name"));
  const [parts, plain] = [apiVersion.split("/"), 'Must be a group and version, such as "apps/v1".'];
  if (parts.length > 2) at.to("apiVersion").invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`, plain);
  else if (needsGroup && (parts.length < 2 || !parts[0]))
    at.to("apiVersion").invalid(apiVersion, "apiVersion must specify API group", plain);
}

interface Range {
  minReplicas?: number;
  maxReplicas: number;
  scaleTargetRef: V2CrossVersionObjectReference;
}

function checkRange(spec: Range, old: Range | undefined, at: Field, canWake = false): void {
  const { minReplicas = 1, maxReplicas, scaleTargetRef } = spec;
  if (minReplicas === 0 && canWake)
    at.to("minReplicas").undecided(
      "Scaling to zero",
      "The cluster accepts it only with the HPAScaleToZero feature gate, which is off by default.",
    );
  else if (minReplicas < 1) at.to("minReplicas").invalid(minReplicas, "must be greater than or equal to 1");
  if (maxReplicas < 1) at.to("maxReplicas").invalid(maxReplicas, "must be greater than 0");
  if (maxReplicas < minReplicas) at.to("maxReplicas").invalid(maxReplicas, "must be greater than or equal to `minReplicas`");
  // An autoscaler from before Kubernetes 1.34 may keep a target that names no group.
  const isKept = old?.scaleTargetRef.kind === scaleTargetRef.kind && old.scaleTargetRef.apiVersion === scaleTargetRef.apiVersion;
  checkReference(scaleTargetRef, at.to("scaleTargetRef"), scaleTargetRef.kind !== "ReplicationController" && !isKept);
}

function checkTarget(target: V2MetricTarget, source: Source, at: Field): void {
  const { type, value, averageValue, averageUtilization } = target;
  at.to("type").needs(type, "must specify a metric target type");
  if (!["Utilization", "Value", "AverageValue"].includes(type))
    at.to("type").invalid(type, "must be either Utilization, Value, or AverageValue");
  for (const key of ["value", "averageValue"] as const)
    if (target[key] && amountOf(target[key]) <= 0n) at.to(key).invalid(target[key], "must be positive");
  if (averageUtilization! < 1) at.to("averageUtilization").invalid(averageUtilization, "must be greater than 0");

  const averageAt = at.to("averageValue");
  if (source === "pods") averageAt.needs(averageValue, "must specify a positive target averageValue");
  else if (source === "object" || source === "external") {
    const detail = `must set either a target value ${source === "object" ? "or averageValue" : "for metric or a per-pod target"}`;
    if (!value && !averageValue) averageAt.required(detail, "Give value or averageValue.");
    if (source === "external" && value && averageValue)
      at.to("value").forbidden(
        "may not set both a target value for metric and a per-pod target",
        "Use either value or averageValue, not both.",
      );
  } else if (averageUtilization === undefined) {
    if (!averageValue)
      at.to("averageUtilization").required(
        "must set either a target raw value or a target utilization",
        "Give averageUtilization or averageValue.",
      );
  } else if (averageValue)
    averageAt.forbidden(
      "may not set both a target raw value and a target utilization",
      "Use either averageUtilization or averageValue, not both.",
    );
}

function checkSource(metric: V2MetricSpec, source: Source, at: Field): void {
  checkTarget(metric[source]!.target, source, at.to("target"));
  if (source === "object") checkReference(metric.object!.describedObject, at.to("describedObject"));
  if (source !== "resource" && source !== "containerResource") {
    const [{ name }, nameAt] = [metric[source]!.metric, at.to("metric", "name")];
    if (nameAt.needs(name, "must specify a metric name")) nameAt.matches(name, pathSegment);
    return;
  }
  const hasName = at.to("name").needs(metric[source]!.name, "must specify a resource name");
  if (source === "resource") return;
  const { name, container } = metric.containerResource!;
  if (hasName) checkContainerResourceName(name, at.to("name"));
  if (at.to("container").needs(container, "must specify a container")) at.to("container").matches(container, label);
}

function checkMetric(metric: V2MetricSpec, at: Field): void {
  const { type } = metric;
  at.to("type").needs(type, "must specify a metric source type");
  at.to("type").oneOf(type, metricTypes);
  const given = sources.filter((source) => metric[source]);
  if (given[0]) checkSource(metric, given[0], at.to(given[0]));
  const wanted = metricTypes.includes(type) ? sources.find((source) => source.toLowerCase() === type.toLowerCase()) : undefined;
  if (wanted && !metric[wanted])
    at.to(wanted).required("must populate information for the given metric source", `A metric of type ${type} needs this.`);
  for (const source of given.length > 1 ? given : [])
    if (source !== wanted) at.to(source).forbidden("must populate the given metric source only", "Give each metric an item of its own.");
}

function checkScaling({ stabilizationWindowSeconds: window, selectPolicy, policies }: V2HPAScalingRules, at: Field): void {
  if (window! < 0) at.to("stabilizationWindowSeconds").invalid(window, "must be greater than or equal to zero");
  if (window! > 3600) at.to("stabilizationWindowSeconds").invalid(window, "must be less than or equal to 3600");
  at.to("selectPolicy").oneOf(selectPolicy, ["Disabled", "Max", "Min"]);
  at.to("policies").needs(policies!.length, "must specify at least one Policy");
  at.each("policies", policies, ({ type, value, periodSeconds }, at) => {
    at.to("type").oneOf(type, ["Percent", "Pods"]);
    if (value <= 0) at.to("value").invalid(value, "must be greater than zero");
    if (periodSeconds <= 0) at.to("periodSeconds").invalid(periodSeconds, "must be greater than zero");
    if (periodSeconds > 1800) at.to("periodSeconds").invalid(periodSeconds, "must be less than or equal to 1800");
  });
}

export const autoscaler: KindRules<V2HorizontalPodAutoscaler> = {
  prepare({ spec }, at) {
    spec.minReplicas ??= 1;
    spec.metrics ??= [{ type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } }];
    const { behavior } = spec;
    if (!behavior) return;
    const [all, four] = [
      { type: "Percent", value: 100, periodSeconds: 15 },
      { type: "Pods", value: 4, periodSeconds: 15 },
    ];
    behavior.scaleUp = { stabilizationWindowSeconds: 0, selectPolicy: "Max", policies: [four, all], ...behavior.scaleUp };
    behavior.scaleDown = { selectPolicy: "Max", policies: [all], ...behavior.scaleDown };
    for (const direction of ["scaleUp", "scaleDown"] as const)
      dropGated(behavior[direction], "tolerance", "HPAConfigurableTolerance", at.to("spec", "behavior").to(direction));
  },
  check({ spec }, root, old) {
    const at = root.to("spec");
    const canWake = spec.metrics!.some(({ type }) => type === "Object" || type === "External");
    checkRange(spec, old?.spec, at, canWake);
    at.each("metrics", spec.metrics, checkMetric);
    if (spec.minReplicas === 0 && !canWake)
      at.to("metrics").forbidden("must specify at least one Object or External metric to support scaling to zero replicas");
    for (const [direction, rules] of Object.entries(spec.behavior ?? {})) checkScaling(rules, at.to("behavior", direction));
  },
};

export const autoscalerV1: KindRules<V1HorizontalPodAutoscaler> = {
  prepare({ spec }) {
    spec.minReplicas ??= 1;
    spec.targetCPUUtilizationPercentage ??= 80;
  },
  check({ spec }, root, old) {
    checkRange(spec, old?.spec, root.to("spec"));
    const targetAt = root.to("spec").alias("metrics[0].resource.target.averageUtilization", "targetCPUUtilizationPercentage");
    if (spec.targetCPUUtilizationPercentage! < 1) targetAt.invalid(spec.targetCPUUtilizationPercentage, "must be greater than 0");
  },
};
