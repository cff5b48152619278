// Random policies and bindings over one kind, and the namespaces and parameters that they select from.
import type { Resource } from "@/lib/model/resource";
import { namespace } from "@/test/support/control-plane";
import type { Random } from "./random";

const apiVersion = "admissionregistration.k8s.io/v1";

export const namespaces = [
  namespace("dev", { tier: "dev" }),
  namespace("live", { tier: "live", locked: "yes" }),
  namespace("bare"),
] as Resource[];

export const params: Resource[] = [
  ["dev", "limits", "5"],
  ["live", "limits", "3"],
  ["live", "strict", "1"],
].map(([space, name, most]) => {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: space, name: name!, labels: { role: "limits" } }, data: { most } };
});

const checks = [
  "object.spec.size < 6",
  "object.spec.ratio <= 1",
  "object.spec.mode == 'safe'",
  "object.spec.image.startsWith('registry.example.com/')",
  "object.spec.?tags.orValue([]).all(tag, tag.matches('^[a-z]+$'))",
  "has(object.metadata.labels) && 'team' in object.metadata.labels",
  "object.metadata.labels['team'] != 'b'",
  "oldObject == null || object.spec.size >= oldObject.spec.size",
  "request.operation != 'DELETE' || oldObject.spec.size < 4",
  "request.namespace != 'live' || request.name.endsWith('1')",
  "request.kind.version == 'v1' && request.resource.resource.size() > 3",
  "object.apiVersion.endsWith('v1')",
  "namespaceObject.metadata.labels.tier == 'dev'",
  "!has(object.status)",
];
const withVariables = ["variables.size != 2", "variables.double < 10", "variables.broken == 1 || object.spec.size > 2"];
const variables = [
  { name: "size", expression: "object.spec.size" },
  { name: "double", expression: "variables.size * 2" },
  { name: "broken", expression: "object.spec.absent" },
];

function selector(random: Random, key: string, values: string[]) {
  const operator = random.pick(["In", "NotIn", "Exists", "DoesNotExist"]);
  const requirement = { key, operator, values: operator.endsWith("In") ? [random.pick(values)] : undefined };
  return random.chance(0.4) ? { matchLabels: { [key]: random.pick(values) } } : { matchExpressions: [requirement] };
}

function rule(random: Random, group: string) {
  return {
    apiGroups: [group],
    apiVersions: [random.pick(["*", "*", "v1", "loose"])],
    resources: [random.pick(["*", "things", "things", "things/*", "things/status"])],
    operations: random.pick([["*"], ["CREATE", "UPDATE"], ["CREATE", "UPDATE"], ["UPDATE", "DELETE"]]),
    ...random.maybe(0.15, { scope: random.pick(["Namespaced", "Cluster"]) }),
  };
}

function match(random: Random, group: string) {
  return {
    ...random.maybe(0.25, {
      namespaceSelector: random.chance(0.7)
        ? selector(random, "tier", ["dev", "live"])
        : selector(random, "kubernetes.io/metadata.name", ["bare"]),
    }),
    ...random.maybe(0.25, { objectSelector: selector(random, "team", ["a", "b"]) }),
    ...random.maybe(0.2, { excludeResourceRules: [{ ...rule(random, group), resourceNames: ["thing-1", "thing-2"] }] }),
    ...random.maybe(0.2, { matchPolicy: "Exact" }),
  };
}

export function policyFor(random: Random, group: string, name: string): [policy: Resource, binding: Resource] {
  const { maybe, pick } = random;
  const hasParams = random.chance(0.3);
  const validation = () => ({
    expression: hasParams ? "object.spec.size <= int(params.data.most)" : pick([...checks, ...withVariables]),
    ...maybe(0.4, { message: "is refused" }),
    ...maybe(0.4, { messageExpression: pick(["'size is ' + string(object.spec.size)", "' '", "'tags: ' + object.spec.tags.join(', ')"]) }),
    ...maybe(0.2, { reason: "Forbidden" }),
  });
  const policy = {
    matchConstraints: { resourceRules: random.times(1, 2, () => rule(random, group)), ...match(random, group) },
    failurePolicy: pick(["Fail", "Fail", "Ignore"]),
    variables,
    validations: random.times(1, 2, validation),
    ...maybe(0.3, { matchConditions: random.times(1, 2, (index) => ({ name: `only-${index}`, expression: pick(checks) })) }),
    ...(hasParams && { paramKind: { apiVersion: "v1", kind: "ConfigMap" } }),
  };
  const paramRef = {
    ...pick<object>([{ name: "limits" }, { selector: { matchLabels: { role: "limits" } } }]),
    ...maybe(0.3, { namespace: "live" }),
    parameterNotFoundAction: pick(["Allow", "Deny"]),
  };
  const binding = {
    policyName: name,
    validationActions: pick([["Deny"], ["Deny"], ["Deny", "Audit"], ["Warn"], ["Warn"], ["Audit"]]),
    ...maybe(0.5, { matchResources: { ...match(random, group), ...maybe(0.3, { resourceRules: [rule(random, group)] }) } }),
    ...(hasParams && maybe(0.9, { paramRef })),
  };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec: policy },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name }, spec: binding },
  ];
}

export const thingSchema = {
  type: "object",
  properties: {
    size: { type: "integer", maximum: 8 },
    ratio: { type: "number" },
    mode: { type: "string", default: "safe" },
    image: { type: "string" },
    tags: { type: "array", items: { type: "string" } },
  },
};

export function thingFor({ maybe, pick, between }: Random) {
  return {
    metadata: maybe(0.7, { labels: { team: pick(["a", "b"]) } }),
    spec: {
      ...maybe(0.95, { size: between(1, 9) }),
      ratio: pick([0.5, 1, 1.5]),
      image: pick(["registry.example.com/a", "elsewhere.example/a"]),
      ...maybe(0.3, { mode: "fast" }),
      ...maybe(0.5, { tags: [pick(["a", "B"])] }),
    },
  };
}

/** Denies one ConfigMap, and needs parameters. Once it does, everything applied before it is in force. */
export const sentinel = [
  {
    apiVersion,
    kind: "ValidatingAdmissionPolicy",
    metadata: { name: "sentinel" },
    spec: {
      paramKind: { apiVersion: "v1", kind: "ConfigMap" },
      matchConstraints: {
        resourceRules: [
          { apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"], resourceNames: ["sentinel"] },
        ],
      },
      validations: [{ expression: "false", message: "in force" }],
    },
  },
  {
    apiVersion,
    kind: "ValidatingAdmissionPolicyBinding",
    metadata: { name: "sentinel" },
    spec: {
      policyName: "sentinel",
      validationActions: ["Deny"],
      paramRef: { name: "limits", namespace: "dev", parameterNotFoundAction: "Deny" },
    },
  },
];
