import { RequestError } from "octokit";
import { z } from "zod";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import { isPortalError, PortalError } from "@/lib/model/errors";

const forgeTitles = { github: "GitHub", gitea: "Gitea" } as const;

/** Returns the HTTP status behind an error, if the forge responded. */
export function statusOf(error: unknown): number | undefined {
  const cause = isPortalError(error) ? error.cause : error;
  return cause instanceof RequestError ? cause.response?.status : undefined;
}

export function rateLimited(settings: RepositorySettings, seconds: number): PortalError {
  const [amount, unit] = seconds > 90 ? [Math.ceil(seconds / 60), "minute"] : [seconds, "second"];
  return new PortalError("rate-limited", {
    message: `${forgeTitles[settings.forge]}'s rate limit holds the portal back for another ${amount} ${unit}${amount === 1 ? "" : "s"}.`,
    remedy: "Try again then.",
    retryAfterSeconds: seconds,
  });
}

const refusalSchema = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() }).transform(({ message }) => message)])).nullish(),
});

function reasonIn(body: unknown): string {
  const refusal = refusalSchema.safeParse(body).data;
  const reason = refusal?.errors?.filter(Boolean).join("; ") || refusal?.message || "it gave no reason";
  return reason.slice(0, 300).trim().replace(/\.$/, "");
}

/** Turns an error from `task`, such as "open the pull request", into one that says what went wrong and how to fix it. */
export function toPortalError(cause: unknown, task: string, settings: RepositorySettings): unknown {
  const title = forgeTitles[settings.forge];
  const configError = (message: string, remedy: string): PortalError => new PortalError("misconfigured", { message, remedy, cause });
  const outage = (message: string): PortalError => new PortalError("unavailable", { message, remedy: "Try again in a moment.", cause });
  if (cause instanceof z.ZodError) {
    return configError(`${settings.api} does not answer as ${title}'s API does.`, "Check SLIPWAY_FORGE and SLIPWAY_FORGE_API.");
  }
  if (!(cause instanceof RequestError)) return cause;
  const { response } = cause;
  if (!response) return outage(`${title} cannot be reached to ${task}: ${cause.message || "no connection"}.`);
  if (response.status >= 500) return outage(`${title} failed to ${task} (HTTP ${response.status}).`);

  const [credentials, variables] =
    settings.credentials.kind === "app" ? ["App", "SLIPWAY_GITHUB_APP_ID and its private key"] : ["token", "SLIPWAY_FORGE_TOKEN"];
  const reason = reasonIn(response.data);
  switch (response.status) {
    case 429:
      return rateLimited(settings, Number(response.headers["retry-after"]));
    case 401:
      return configError(`${title} does not accept the portal's ${credentials}: ${reason}.`, `Check ${variables}.`);
    case 403: {
      const needed = response.headers["x-accepted-github-permissions"] ?? "the permissions in docs/github.md";
      return configError(`${title} does not let the portal ${task}: ${reason}.`, `Give its ${credentials} ${needed} on ${settings.name}.`);
    }
    case 404:
      return configError(
        `${title} found nothing when asked to ${task}.`,
        `Check SLIPWAY_REPOSITORY and SLIPWAY_FORGE, and that the ${credentials} has access to ${settings.name}.`,
      );
    default:
      return new PortalError("refused", { message: `${title} refused to ${task}: ${reason}.`, cause });
  }
}
