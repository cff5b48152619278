import { z } from "zod";
import { explain, isPortalError } from "@/lib/model/errors";
import type { Client } from "./client";
import { repositoryRoute } from "./adapter";

// The pull request already exists when these run, so a failure here is a warning and never an error.

export async function requestReviewers(client: Client, number: number, wanted: string[]): Promise<string[]> {
  if (wanted.length === 0) return [];
  const names = wanted.map((name) => name.replace(/^@/, ""));
  const reviewers = names.filter((name) => !name.includes("/"));
  const teams = names.filter((name) => name.includes("/")).map((name) => name.slice(name.indexOf("/") + 1));
  try {
    await client.call({
      task: "request a review",
      route: `POST ${repositoryRoute}/pulls/{number}/requested_reviewers`,
      params: { number, reviewers, team_reviewers: teams },
      schema: z.unknown(),
    });
    return [];
  } catch (error) {
    const isTransient = isPortalError(error, "unavailable") || isPortalError(error, "rate-limited");
    if (names.length === 1 || isTransient) return [`No review was requested from ${names.join(", ")}. ${reasonOf(error)}`];
    // One unknown name fails the whole request, so request the reviewers one at a time.
    const warnings: string[] = [];
    for (const name of names) warnings.push(...(await requestReviewers(client, number, [name])));
    return warnings;
  }
}

export async function addLabels(client: Client, number: number, labels: string[]): Promise<string[]> {
  if (labels.length === 0) return [];
  try {
    const set = await client.call({
      task: "add labels",
      route: `POST ${repositoryRoute}/issues/{number}/labels`,
      params: { number, labels },
      schema: z.array(z.object({ name: z.string().toLowerCase() })),
    });
    // GitHub creates a label that does not exist yet, but Gitea silently ignores it.
    const missing = labels.filter((label) => !set.some(({ name }) => name === label.toLowerCase()));
    return missing.map((label) => `The label "${label}" was not added. Create it in the repository.`);
  } catch (error) {
    return [`The labels ${labels.join(", ")} were not added. ${reasonOf(error)}`];
  }
}

function reasonOf(error: unknown): string {
  // Leave out the error's remedy, because trying again or checking the repository's address does not apply here.
  return isPortalError(error) ? error.message : explain(error);
}
