import { portal } from "@/lib/server/current";

export const POST = (request: Request): Promise<Response> => portal().auth.signOut(request);
