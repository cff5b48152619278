import { portal } from "@/lib/server/current";
import { readBytes } from "@/lib/server/http/parse";
import { problemResponse } from "@/lib/server/http/problem";

/** The forge has no session, so the signature stands for one. */
export async function POST(request: Request): Promise<Response> {
  try {
    return Response.json({ followed: portal().receiveWebhook(request.headers, await readBytes(request)) }, { status: 202 });
  } catch (error) {
    return problemResponse(error);
  }
}
