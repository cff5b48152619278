"use client";
// Takes every tab of a browser off its page when the session ends.
import { useEffect, type ComponentProps, type ReactNode } from "react";
import { signedOutPath } from "@/lib/model/return-to";

const channelName = "slipway.signed-out";
let isSigningOut = false;

/** Loading another document also drops what the router has cached. A form's draft outlasts it. */
export function leaveSignedOut(): void {
  // Leaving would cancel this tab's own request to sign out, before its answer has cleared the cookie.
  if (!isSigningOut) location.replace(signedOutPath(location.pathname + location.search));
}

export function SignOutForm(props: Pick<ComponentProps<"form">, "className" | "children">): ReactNode {
  useEffect(() => {
    const channel = new BroadcastChannel(channelName);
    channel.onmessage = leaveSignedOut;
    // A page that the browser kept in memory for Back has heard nothing meanwhile.
    const reloadIfRestored = ({ persisted }: PageTransitionEvent): void => void (persisted && location.reload());
    addEventListener("pageshow", reloadIfRestored);
    return () => {
      channel.close();
      removeEventListener("pageshow", reloadIfRestored);
    };
  }, []);
  return <form method="post" action="/auth/sign-out" onSubmit={() => (isSigningOut = true)} {...props} />;
}

/** Tells the other tabs, whose streams may be paused, or served by a replica that has not heard. */
export function AnnounceSignedOut(): ReactNode {
  useEffect(() => {
    const channel = new BroadcastChannel(channelName);
    channel.postMessage(null);
    return () => channel.close();
  }, []);
  return null;
}
