import { z } from "zod";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";
import { loadServiceOptions } from "@/lib/server/pages/service-options";

const querySchema = z.object({
  environment: z.string().max(63),
  namespace: z.string().min(1).max(63),
  withSecrets: z.literal("true").optional(),
});

export const GET = withUser(async (request, user) => Response.json(await loadServiceOptions(user, parseQuery(request, querySchema))));
