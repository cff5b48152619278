// What the portal says about the proof of an open change: on its page, in a commit status and in its description.
import { proofCheckStates, type Check, type ProofStatus } from "@/lib/model/change";
import type { BranchState } from "../track/state";
import { oneLine, prose, shortened } from "./escape";

export const proofCheckName = "slipway/proof";
/** GitHub's limit on the description of a commit status. */
const mostStatusCharacters = 140;

const pending: ProofStatus = { state: "pending", detail: "It is being checked against the latest commit of main." };

/** `branch` is absent when main or the branch has moved since it was last checked. */
export function proofStatusOf(branch: BranchState | undefined): ProofStatus {
  if (branch?.obstacle) return { state: "failed", detail: branch.obstacle };
  if (!branch || branch.isReplanned) return pending;
  return branch.amendments?.some(Boolean)
    ? { state: "edited", detail: "Its values were edited in review. They are valid, and nothing else changes." }
    : { state: "holds", detail: branch.summary ?? "Merging it changes what was asked, and nothing else." };
}

export function proofCheckOf(branch: BranchState): Check {
  const { state, detail } = proofStatusOf(branch);
  return { name: proofCheckName, state: proofCheckStates[state], description: shortened(oneLine(detail), mostStatusCharacters) };
}

const notePattern = /<!-- slipway-proof -->[^]*?<!-- \/slipway-proof -->\s*/;
const headings = { current: "### Checks passed", outdated: "### Checks that passed when it was opened" };

/** The description, with a note at its top for as long as the proof that it reports does not hold. */
export function withProofNote(body: string, branch: BranchState): string {
  const { state, detail } = proofStatusOf(branch);
  const plain = body.replace(notePattern, "").replace(headings.outdated, headings.current);
  if (state !== "failed" && state !== "edited") return plain;
  const note =
    state === "failed"
      ? `**Do not merge this as it is.** ${prose(shortened(detail, 1_000))}`
      : `**${detail}** The table below shows what was first asked for.`;
  return `<!-- slipway-proof -->\n> ${note}\n<!-- /slipway-proof -->\n\n${plain.replace(headings.current, headings.outdated)}`;
}
