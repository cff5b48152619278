import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";
import type { AccessScope, Catalog } from "@/lib/catalog/contract";
import { everyNamespaceOf, promotionNamespaces } from "@/lib/changes/rights";
import type { Environment } from "@/lib/config/platform-config";
import { upTo } from "@/lib/model/cache-size";
import { isPortalError } from "@/lib/model/errors";
import { isHelmValues } from "@/lib/model/helm-values";
import type { ResourceAddress } from "@/lib/model/links";
import { mostRights, type CheckedRight, type Right } from "@/lib/model/right";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import type { Declarations } from "@/lib/render/contract";

/** Checks the rights that pages depend on. Every action checks again for itself. */
export interface Rights {
  check(user: User, right: Right): Promise<CheckedRight>;
  /** For rendering. Reviewing thousands of namespaces takes seconds, so a slow check gives its last answer, or none. */
  checkBriefly(user: User, right: Right): Promise<CheckedRight>;
}

const name = z.string().max(253);
const kind = z.object({ group: name, kind: name });
const scope = kind.extend({ environment: name, namespace: name });

export const rightsSchema = z
  .array(
    z.discriminatedUnion("to", [
      scope.extend({ to: z.enum(["list", "propose"]) }),
      scope.extend({ to: z.literal("promote"), name }),
      kind.extend({ to: z.literal("create") }),
    ]),
  )
  .max(mostRights) satisfies z.ZodType<Right[]>;

const renderTimeoutMs = 500;
const lastAnswerMs = 20_000;

export function environmentAfter(catalog: Catalog, environment: string): Environment | undefined {
  return catalog.config().environments.find((_each, index, all) => all[index - 1]?.name === environment);
}

/** True as soon as one is. Otherwise it is undefined if any is. */
function anyOf(answers: Promise<boolean | undefined>[]): Promise<boolean | undefined> {
  return new Promise((resolve, reject) => {
    const noted = answers.map(async (answer) => ((await answer) ? resolve(true) : answer));
    Promise.all(noted).then((all) => resolve(all.includes(undefined) ? undefined : false), reject);
  });
}

export function createRights(catalog: Catalog, declarations?: Declarations): Rights {
  const reviewAll = createAccessReviewCache();
  const lastAnswers = new LRUCache<string, boolean>({ ...upTo(100_000), ttl: lastAnswerMs });
  const keyOf = ({ name, groups }: User, ...about: string[]): string => JSON.stringify([name, groups, ...about]);
  const keyOfRight = (user: User, right: Right): string => keyOf(user, JSON.stringify(right, Object.keys(right).sort()));

  const allows = (user: User, verb: "list" | "propose", scope: AccessScope): Promise<boolean | undefined> =>
    catalog.allows(user, verb, scope).catch((error: unknown) => (isPortalError(error, "unavailable") ? undefined : Promise.reject(error)));

  /** Asks about one namespace at a time, and stops at the first that the cluster does not deny. */
  async function mayProposeInAny(user: User, scope: Omit<AccessScope, "namespace">, namespaces: string[]): Promise<boolean | undefined> {
    const inTurn = pLimit(1);
    let answer: boolean | undefined = false;
    const ask = async (namespace: string): Promise<boolean | undefined> =>
      answer === false ? (answer = await allows(user, "propose", { ...scope, namespace })) : undefined;
    await reviewAll(keyOf(user, scope.environment, scope.group, scope.kind), namespaces, (namespace) => inTurn(ask, namespace));
    return answer;
  }

  async function mayPromote(user: User, source: ResourceAddress): Promise<boolean | undefined> {
    const next = environmentAfter(catalog, source.environment);
    if (!next || !declarations) return false;
    const maySee = await allows(user, "list", source);
    if (maySee && declarations.get(source.environment, source)?.releaseName) return false;
    // Only the index knows where it would land.
    if (!maySee || !declarations.state().commit) return maySee && undefined;
    return mayProposeInAny(user, { ...source, environment: next.name }, promotionNamespaces(catalog, declarations, source, next));
  }

  function answerTo(user: User, right: Right): Promise<boolean | undefined> {
    if (right.to === "promote") return mayPromote(user, right);
    if (right.to !== "create") return allows(user, right.to, right);
    // A new release needs an Application, which a request cannot create.
    if (isHelmValues(right)) return Promise.resolve(false);
    const { environments } = catalog.config();
    return anyOf(environments.map((each) => mayProposeInAny(user, { ...right, environment: each.name }, everyNamespaceOf(catalog, each))));
  }

  async function check(user: User, right: Right): Promise<CheckedRight> {
    const allowed = await answerTo(user, right);
    lastAnswers.set(keyOfRight(user, right), allowed);
    return { right, allowed };
  }

  return {
    check,
    checkBriefly: (user, right) =>
      withTimeout(renderTimeoutMs, check(user, right), { right, allowed: lastAnswers.get(keyOfRight(user, right)) }),
  };
}
