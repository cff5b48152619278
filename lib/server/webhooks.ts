import type { Changes } from "@/lib/changes/contract";
import { readWebhook } from "@/lib/forge/webhook";
import { PortalError } from "@/lib/model/errors";
import type { Portal } from "./contract";

export function webhookReceiver(secret: string | undefined, repository: string | undefined, changes: Changes): Portal["receiveWebhook"] {
  return (headers, body) => {
    if (!secret || !repository) {
      const remedy = `Set ${repository ? "SLIPWAY_WEBHOOK_SECRET" : "SLIPWAY_REPOSITORY"} and restart it.`;
      throw new PortalError("not-found", { message: "This portal takes no webhooks.", remedy });
    }
    const hint = readWebhook(secret, repository, headers, body);
    if (hint) changes.hint(hint);
    return hint !== undefined;
  };
}
