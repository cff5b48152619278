import { portal } from "@/lib/server/current";

export const GET = (): Promise<Response> => portal().metrics.expose();
