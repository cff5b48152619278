import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser(() => Response.json({ items: portal().notices() }));
