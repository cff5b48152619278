import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { signInPath } from "@/lib/model/return-to";
import { isPortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import { portal } from "../current";

/** The signed-in user, if any. */
export async function currentUser(): Promise<User | undefined> {
  const sent = await headers();
  return portal()
    .auth.authenticate(sent)
    .catch((error: unknown) => {
      if (isPortalError(error, "unauthenticated")) return undefined;
      throw error;
    });
}

/** For pages: sends a signed-out visitor to sign in. */
export async function requireUser(): Promise<User> {
  return (await currentUser()) ?? redirect(signInPath());
}
