// The policies that Slipway does not evaluate. It names each one that may match, and takes one that it cannot read to match everything.
import { z } from "zod";
import { valueAt, type Resource } from "@/lib/model/resource";
import { matchedVersion, matchesNamespace, matchesSelector, type Match } from "../match";
import { undecidedCheck, type AddOnEngine, type Subject } from "./contract";
import { gatekeeperMatchShape, matchesGatekeeper } from "./gatekeeper/match";
import { groups, inGroup } from "./gather";
import { actsOnAdmission } from "./kyverno/engine";
import { matchShape, readShape, selectorShape, texts } from "./shapes";
import { matchesWildcard } from "./wildcard";

type MayMatch = (subject: Subject) => boolean;

function byMatch(match: Match | undefined): MayMatch {
  return ({ request, namespace }) => matchedVersion(match, request) !== undefined && matchesNamespace(match, request, namespace) !== false;
}

const byConstraints = ({ spec }: Resource): MayMatch => byMatch(readShape(matchShape, spec?.matchConstraints, []).value);

const filterShape = z.object({
  resources: z
    .object({
      kinds: texts.optional(),
      names: texts.optional(),
      namespaces: texts.optional(),
      operations: texts.optional(),
      selector: selectorShape.optional(),
    })
    .optional(),
});
const rulesShape = z.array(
  z.looseObject({ match: filterShape.extend({ any: z.array(filterShape).optional(), all: z.array(filterShape).optional() }) }),
);

function passesFilter({ resources = {} }: z.infer<typeof filterShape>, { request }: Subject): boolean {
  const { kinds, names, namespaces, operations, selector } = resources;
  const lists = (patterns: string[] | undefined, text: string): boolean =>
    !patterns?.length || patterns.some((each) => matchesWildcard(each, text));
  // A kind may be written after its version, or its group and version.
  const kindNames = kinds?.map((kind) => kind.split("/").at(-1)!);
  const hasLabels =
    /[*?]/.test(JSON.stringify(selector ?? {})) || matchesSelector(selector, (request.resource ?? request.previous)!.metadata.labels);
  const isNamed = lists(names, request.name ?? "") && lists(namespaces, request.kind === "Namespace" ? request.name : request.namespace);
  return lists(kindNames, request.kind) && lists(operations, request.operation) && isNamed && hasLabels;
}

/** A rule that only generates other resources can neither change nor refuse this one. */
function byRules({ spec }: Resource): MayMatch {
  const rules = readShape(rulesShape, spec?.rules, []).value?.filter(({ generate }) => !generate);
  return (subject) => {
    const passes = (filter: z.infer<typeof filterShape>): boolean => passesFilter(filter, subject);
    const matches = rules?.some(
      ({ match }) => passes(match) && (!match.any?.length || match.any.some(passes)) && (match.all ?? []).every(passes),
    );
    return spec?.admission !== false && (matches ?? true);
  };
}

const mutatorShape = z.object({
  match: gatekeeperMatchShape.default({}),
  applyTo: z.array(z.object({ groups: texts, kinds: texts })).optional(),
});

function byMutator({ spec }: Resource): MayMatch {
  const { match = {}, applyTo } = readShape(mutatorShape, spec, []).value ?? {};
  return (subject) => {
    const { group, kind, resource } = subject.request;
    const applies = applyTo?.some((each) => each.groups.includes(group) && each.kinds.includes(kind)) ?? true;
    return resource !== undefined && applies && matchesGatekeeper(match, subject) !== false;
  };
}

export const unevaluatedEngine: AddOnEngine = async (policies) => {
  const bindings = inGroup(policies, groups.admission, /Binding$/);
  function byBindings(policy: Resource): MayMatch {
    const own = bindings.filter((binding) => valueAt(binding, ["spec", "policyName"]) === policy.metadata.name);
    const matches = own.map(({ spec }) => byMatch(readShape(matchShape.partial(), spec?.matchResources, []).value));
    const constrained = byConstraints(policy);
    return (subject) => constrained(subject) && matches.some((mayMatch) => mayMatch(subject));
  }
  const sorts: [documents: Resource[], owner: string, compile: (policy: Resource) => MayMatch][] = [
    [inGroup(policies, groups.olderKyverno), "Kyverno ", byRules],
    [inGroup(policies, groups.kyverno, /(Mutating|ImageValidating)Policy$/), "Kyverno ", byConstraints],
    [inGroup(policies, groups.mutations), "Gatekeeper ", byMutator],
    [inGroup(policies, groups.admission, /Policy$/), "", byBindings],
  ];
  const why = "Slipway does not evaluate this kind of policy. It may still change or refuse the resource.";
  const named = sorts.flatMap(([documents, owner, compile]) =>
    documents.map((policy) => ({
      policy,
      mayMatch: compile(policy),
      check: undecidedCheck(owner + policy.kind, policy.metadata.name, why),
    })),
  );
  return (subject) =>
    named.filter(({ policy, mayMatch }) => actsOnAdmission(policy, subject.request) && mayMatch(subject)).map(({ check }) => check);
};
