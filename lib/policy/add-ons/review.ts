// Asks the add-ons' policies about many requests at once, so that all their Rego is evaluated in one call.
import type { Path, Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import type { AdmissionRequest, PolicyResult } from "../engine";
import { attributesOf } from "../request";
import type { Check, EvaluateRego, Outcome, RegoAnswer, RegoQuery } from "./contract";
import { deniedField } from "./denied-field";
import { gatekeeperEngine } from "./gatekeeper/engine";
import { kyvernoEngine } from "./kyverno/engine";
import { report, type Answer } from "./report";
import { unevaluatedEngine } from "./unevaluated";
import { viewsOf, type View } from "./views";

export interface ReviewRequest extends AdmissionRequest {
  admission: Admission;
  /** The resource without the API server's defaults. If given, a policy that only the defaults satisfy gives a warning. */
  written?: Resource;
  /** The fields whose values the syncer fills in. */
  unknownFields?: Path[];
  /** The resource is a Microservice's child, made without knowing the operator's settings. */
  assumesSettings?: boolean;
}

type Asked = Check & { view: View };
type Ask = (request: ReviewRequest) => Asked[];

const engines = [gatekeeperEngine, kyvernoEngine, unevaluatedEngine];

/** The API server leaves out most empty fields, but sends a role that has no rules with `rules: null`. */
function asSent(object: Resource | undefined): Resource | undefined {
  const isRole = object && /^rbac\.authorization\.k8s\.io\/\w+ (Cluster)?Role$/.test(`${object.apiVersion} ${object.kind}`);
  return isRole ? { ...object, rules: object.rules ?? null } : object;
}

async function compile({ addOns, namespaces }: Admission): Promise<Ask> {
  if (!addOns) return () => [];
  const compiled = await Promise.all(engines.map((engine) => engine(addOns)));
  const namespacesByName = new Map(namespaces.map((namespace) => [namespace.metadata.name, namespace]));
  return ({ written, admission: _admission, ...given }) => {
    const request = attributesOf({ ...given, resource: asSent(given.resource), previous: asSent(given.previous) });
    const views = request
      ? viewsOf(request, namespacesByName.get(request.namespace), written && attributesOf({ ...given, resource: written }))
      : [];
    return views.flatMap((view) => compiled.flatMap((check) => check(view.subject)).map((check) => ({ ...check, view })));
  };
}

/** An admission is replaced when a policy changes, so its identity is the key. */
const compiledByAdmission = new WeakMap<Admission, Promise<Ask>>();

function outcomesOf(answer: RegoAnswer, { policy, view }: Asked): Outcome[] {
  if (answer.why !== undefined) return [{ kind: "undecided", why: answer.why }];
  return answer.messages.map((text) => ({ kind: "violated", text, path: deniedField(view.subject.request.resource, text, policy.source) }));
}

export async function reviewRequests(requests: ReviewRequest[], evaluateRego: EvaluateRego): Promise<PolicyResult[]> {
  const asked: Asked[][] = [];
  for (const request of requests) {
    const { admission } = request;
    if (!compiledByAdmission.has(admission)) compiledByAdmission.set(admission, compile(admission));
    asked.push((await compiledByAdmission.get(admission)!)(request));
  }
  const queries = asked.flat().flatMap(({ outcomes }): RegoQuery[] => (Array.isArray(outcomes) ? [] : [outcomes]));
  const answers = (queries.length > 0 ? await evaluateRego(queries) : []).values();
  const answered = (check: Asked): Answer => {
    return { ...check, outcomes: Array.isArray(check.outcomes) ? check.outcomes : outcomesOf(answers.next().value!, check) };
  };
  return asked.map((checks, index) => report(checks.map(answered), requests[index]!.unknownFields ?? [], requests[index]!.assumesSettings));
}
