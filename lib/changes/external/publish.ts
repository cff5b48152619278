// Puts a review on its pull request. Any number of replicas may do so: each reads first, and writes only what differs.
import type { Pull } from "@/lib/forge/contract";
import type { Check } from "@/lib/model/change";
import { explain, isPortalError } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { reviewMarkInComment } from "../record/format";
import { linkToChange, reviewCommentOf } from "../text/external";
import { proofCheckOf } from "../text/proof";
import type { OpenAssessment } from "./assess";

const hourMs = 60 * 60_000;
/** The rest of the forge's quota is kept for people's submissions. */
const shareOfQuota = 0.4;

export interface Publication {
  commit: string;
  body: string;
  isQuiet: boolean;
  check: Check;
}

export function publicationOf({ settings }: Parts, { number }: Pull, assessment: OpenAssessment): Publication {
  const { tip, items, markdown, isQuiet, summary, obstacle } = assessment;
  const url = items && linkToChange(settings.publicUrl, number);
  const check = { ...proofCheckOf({ tip, editedByHand: false, summary, obstacle }), url };
  return { commit: tip, body: reviewCommentOf(markdown, tip, url), isQuiet, check };
}

export interface Publisher {
  /** How long until reviews may write again. */
  waitMs(): number;
  publish(number: number, publication: Publication): Promise<void>;
}

export function createPublisher({ forge, log }: Parts): Publisher {
  let writtenAt: number[] = [];
  let statusRefusedUntil = 0;

  function counted<Result>(write: Promise<Result>): Promise<Result> {
    writtenAt.push(Date.now());
    return write;
  }

  async function ownComments(number: number): Promise<{ id: number; body: string }[]> {
    return (await forge.comments(number))
      .filter(({ ours, body }) => ours && reviewMarkInComment(body))
      .sort((one, other) => one.id - other.id);
  }

  /** A forge cannot add a comment only if there is none. When two replicas both add one, each keeps the older and removes the other. */
  async function putComment(number: number, found: { id: number; body: string }[], { body, isQuiet }: Publication): Promise<void> {
    if (found.length === 0 && isQuiet) return;
    if (found.length === 0) await counted(forge.putComment(number, body));
    const [kept, ...surplus] = found.length > 0 ? found : await ownComments(number);
    if (kept && kept.body.trim() !== body) await counted(forge.putComment(number, body, kept.id));
    for (const { id } of surplus) await forge.removeComment(id);
  }

  async function putStatus(checks: Check[], { commit, check }: Publication): Promise<void> {
    const isThere = checks.some(
      ({ name, state, description }) => name === check.name && state === check.state && description === check.description,
    );
    if (isThere || Date.now() < statusRefusedUntil) return;
    await counted(forge.putCheck(commit, check)).catch((error: unknown) => {
      if (!isPortalError(error, "misconfigured")) throw error;
      // The permission is optional, so its absence costs one call in this time, and not one for each pull request.
      statusRefusedUntil = Date.now() + 10 * 60_000;
      log.warn({ cause: explain(error) }, "reviews cannot be published as commit statuses");
    });
  }

  return {
    waitMs() {
      writtenAt = writtenAt.filter((time) => time > Date.now() - hourMs);
      return writtenAt.length < forge.writesPerHour * shareOfQuota ? 0 : writtenAt[0]! + hourMs - Date.now();
    },
    async publish(number, publication) {
      const [pull, comments, checks] = await Promise.all([forge.getPull(number), ownComments(number), forge.checks(publication.commit)]);
      // A replica that is behind must not write over a later push's review, or over the outcome.
      if (pull?.state !== "open" || pull.headCommit !== publication.commit) return;
      await putStatus(checks, publication);
      await putComment(number, comments, publication);
    },
  };
}
