import { portal } from "@/lib/server/current";

export async function GET(): Promise<Response> {
  const { text, contentType } = await portal().metrics.expose();
  return new Response(text, { headers: { "content-type": contentType } });
}
