import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { upTo } from "@/lib/model/cache-size";
import { explain, PortalError } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import type { Access, AccessQuestion, User } from "@/lib/model/user";
import type { ReviewApi, ReviewApis } from "./contract";

/** Even with a stream's heartbeat interval added to this, a revoked right stops working well within a minute. */
export const accessCacheMs = 15_000;
/** For this long after a review fails, the reviews queued behind it fail at once instead of each waiting for its own timeout. */
const failFastMs = 1000;

/** Between half of that time and all of it. Viewers who came together, as after a restart, must not all be checked again together. */
export function staggered(ms: number): number {
  return Math.ceil(ms * (1 - Math.random() / 2));
}

interface ReviewQueue {
  limit: LimitFunction;
  failedAt: number;
}

/** Checks permissions against cluster RBAC with SubjectAccessReviews. Nothing is allowed if the cluster is missing or does not answer. */
export function createAccess(clusters: ReviewApis, log: Log, ttl = accessCacheMs): Access {
  const answers = new LRUCache<string, Promise<boolean>>({ ...upTo(100_000), ttl });
  const fingerprints = new WeakMap<User, string>();
  const queues = new Map<string, ReviewQueue>();

  function fingerprintOf(user: User): string {
    if (!fingerprints.has(user)) fingerprints.set(user, hash("sha256", JSON.stringify([user.name, user.groups]), "base64"));
    return fingerprints.get(user)!;
  }

  function review(cluster: ReviewApi, user: User, question: AccessQuestion): Promise<boolean> {
    const queue = queues.get(cluster.name) ?? { limit: pLimit(16), failedAt: 0 };
    queues.set(cluster.name, queue);
    return queue.limit(async () => {
      if (Date.now() - queue.failedAt < failFastMs) throw reviewUnavailable(cluster);
      try {
        return await cluster.reviewAccess(user, question);
      } catch (cause) {
        queue.failedAt = Date.now();
        log.warn({ cluster: cluster.name, cause: explain(cause) }, "an access review failed");
        throw reviewUnavailable(cluster, cause);
      }
    });
  }

  function cachedReview(cluster: ReviewApi, user: User, question: AccessQuestion): Promise<boolean> {
    const { verb, group, resource, subresource, namespace } = question;
    const key = JSON.stringify([fingerprintOf(user), cluster.name, verb, group, resource, subresource, namespace]);
    let answer = answers.get(key);
    if (!answer) {
      answer = review(cluster, user, question);
      answers.set(key, answer, { ttl: staggered(ttl) });
      answer.catch(() => answers.delete(key));
    }
    return answer;
  }

  return {
    async allows(user, question) {
      if (user.local) return true;
      const cluster = clusters.get(question.cluster);
      if (!cluster) return false;
      // Someone who may list everywhere costs one review, however many namespaces there are.
      if (question.verb === "list" && (await cachedReview(cluster, user, { ...question, namespace: "" }))) return true;
      return cachedReview(cluster, user, question);
    },
  };
}

function reviewUnavailable(cluster: ReviewApi, cause?: unknown): PortalError {
  return new PortalError("unavailable", {
    message: `Your permissions cannot be checked, because the cluster ${cluster.name} does not answer access reviews.`,
    remedy: "Try again in a moment. If it lasts, the portal's log has the cause.",
    cause,
  });
}
