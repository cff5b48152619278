import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import { portal } from "../current";
import { auditRefusal } from "./audit-refusal";
import { problemResponse } from "./problem";

type Handler<Params> = (request: Request, user: User, params: Params) => Promise<Response> | Response;

export function notSignedIn(): PortalError {
  const remedy = "Open the portal in a new tab to sign in, then try again here. A program sends a bearer token.";
  return new PortalError("unauthenticated", { message: "You are not signed in, or your session has ended.", remedy });
}

export async function callerOf(request: Request): Promise<User> {
  const user = await portal().auth.authenticate(request.headers);
  if (!user) throw notSignedIn();
  return user;
}

/** Authenticates the caller and turns errors into problems. */
export function withUser<Params = object>(
  handle: Handler<Params>,
): (request: Request, context: { params: Promise<Params> }) => Promise<Response> {
  return async (request, context) => {
    let user: User | undefined;
    try {
      user = await callerOf(request);
      const response = await handle(request, user, await context?.params);
      // Every answer depends on the user's rights, so none may be cached.
      if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
      return response;
    } catch (error) {
      auditRefusal(portal().audit, request, error, user);
      return problemResponse(error);
    }
  };
}
