import { LogOut, ShieldAlert } from "lucide-react";
import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { AnnounceSignedOut } from "@/components/shell/session";
import { buttonClasses } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import type { SignInFailure } from "@/lib/auth/contract";
import { safeReturnTo, signInPath } from "@/lib/model/return-to";
import { currentUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: "Sign in" };

// The URL holds only a key, so a crafted link cannot put its own text on the page.
const failures: Record<SignInFailure, [title: string, advice: string]> = {
  denied: ["Sign-in was declined", "Access was not granted at your identity provider. If you did not decline it, ask your platform team."],
  expired: ["That sign-in has expired", "It took too long, began in another browser, or cookies are blocked for this site."],
  provider: [
    "Sign-in did not go through",
    "The identity provider did not answer as expected. If it happens again, the portal's log has the cause.",
  ],
  settings: [
    "Sign-in is not set up correctly",
    "The identity provider refused the portal's client, secret or scopes. Ask your platform team to run slipway doctor.",
  ],
  "no-name": [
    "Your account has no usable name",
    "The identity provider did not send the claim that names you. Ask your platform team to check SLIPWAY_OIDC_USERNAME_CLAIM.",
  ],
  "unverified-email": ["Your email address is not verified", "Verify it at your identity provider, then sign in again."],
  "too-many-groups": [
    "You are in too many groups",
    "They do not fit in a session. Ask your platform team to narrow them, with SLIPWAY_OIDC_GROUPS or at the identity provider.",
  ],
};

const signedOut = [
  "You are signed out",
  "Your session with the identity provider may still be open. On a shared computer, sign out there too.",
];

export default async function SignedOutPage({ searchParams }: { searchParams: Promise<Record<string, unknown>> }): Promise<ReactNode> {
  const query = await searchParams;
  const returnTo = safeReturnTo(String(query.returnTo));
  if (await currentUser()) redirect(returnTo);
  const failure = Object.entries(failures).find(([key]) => key === query.failure)?.[1];
  const [title, advice] = failure ?? signedOut;
  return (
    <Card className="mx-auto mt-[10dvh] flex max-w-md flex-col items-center px-6 py-10 text-center">
      <AnnounceSignedOut />
      {failure ? (
        <ShieldAlert className="size-10 rounded-lg bg-bad-soft p-2.5 text-bad" />
      ) : (
        <LogOut className="size-10 rounded-lg bg-sunken p-2.5 text-muted" />
      )}
      <h1 className="mt-4 text-xl font-semibold tracking-tight">{title}</h1>
      <p className="mt-2 text-balance text-muted">{advice}</p>
      {/* A plain link, since the router cannot follow a redirect to another site. */}
      <a href={signInPath(returnTo)} className={buttonClasses({ variant: "primary", className: "mt-6 min-w-32" })}>
        {failure ? "Try again" : "Sign in"}
      </a>
    </Card>
  );
}
