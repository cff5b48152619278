import type { Unsubscribe } from "@/lib/model/runtime";
import type { AccessQuestion, User } from "@/lib/model/user";

/** The part of a cluster's API that sign-in and permissions use: access reviews and token reviews. */
export interface ReviewApi {
  name: string;
  reviewAccess(user: User, question: AccessQuestion): Promise<boolean>;
  reviewToken(token: string, audience: string): Promise<User | undefined>;
}

export interface ReviewApis {
  get(context?: string): ReviewApi | undefined;
}

export interface Authenticated {
  user: User;
  /** Absent for a bearer token. */
  sessionId?: string;
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

export type SignInFailure = "denied" | "expired" | "provider" | "settings" | "no-name" | "unverified-email" | "too-many-groups";

export interface Auth {
  /** Returns undefined for a caller with no session. For a bearer token that is not accepted, throws an `unauthenticated` error. */
  authenticate(headers: Headers): Promise<User | undefined>;
  /** Where to send a browser that has no session. */
  entryPath(headers: Headers, returnTo: string): string;
  /** The listener gets the name of each user who signs out on this replica. */
  subscribeToSignOuts(listener: (name: string) => void): Unsubscribe;
  /** These three handle the browser's sign-in flow, and each responds with a redirect. */
  signIn(request: Request): Promise<Response>;
  callback(request: Request): Promise<Response>;
  signOut(request: Request): Promise<Response>;
}
