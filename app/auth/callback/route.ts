import { portal } from "@/lib/server/current";

export const GET = (request: Request): Promise<Response> => portal().auth.callback(request);
