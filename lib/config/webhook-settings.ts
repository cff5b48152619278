import { z } from "zod";
import { readVariables, type Variables } from "./check";

const variablesSchema = z.object({
  SLIPWAY_WEBHOOK_SECRET: z.string().min(16, "must be at least 16 characters").optional(),
  SLIPWAY_NOTIFY_URL: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL" })
    .refine((url) => !URL.parse(url)?.username, "must not hold a user name or a password")
    .optional(),
});

/** Both are secrets, so they are kept out of the settings that pages can read. */
export interface WebhookSettings {
  secret?: string;
  notifyUrl?: string;
}

export function readWebhookSettings(variables: Variables): WebhookSettings {
  const given = readVariables(variablesSchema, variables);
  return { secret: given.SLIPWAY_WEBHOOK_SECRET, notifyUrl: given.SLIPWAY_NOTIFY_URL };
}
