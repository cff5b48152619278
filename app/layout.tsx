import type { Metadata } from "next";
import type { ReactNode } from "react";
import { DraftChangeProvider } from "@/components/changes/draft-change";
import { CheckoutProvider } from "@/components/shell/checkout";
import { Header } from "@/components/shell/header";
import { Notices } from "@/components/shell/notices";
import { portal } from "@/lib/server/current";
import { currentUser } from "@/lib/server/pages/user";
import "./globals.css";

export const dynamic = "force-dynamic";
export const metadata: Metadata = {
  title: { default: "Slipway", template: "%s · Slipway" },
  icons: { icon: { url: "/icon.svg", type: "image/svg+xml" } },
};

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const user = await currentUser();
  return (
    <html lang="en">
      <body>
        <a href="#content" className="absolute -top-12 left-2 z-50 rounded-md bg-surface px-3 py-2 focus:top-2">
          Skip to content
        </a>
        <CheckoutProvider path={user && portal().checkout}>
          <DraftChangeProvider user={user?.name}>
            <Header user={user} repository={user && portal().repository} />
            <main id="content" className="mx-auto max-w-[88rem] px-4 pt-6 pb-16 sm:px-6">
              {user && <Notices initial={portal().notices()} />}
              {children}
            </main>
          </DraftChangeProvider>
        </CheckoutProvider>
      </body>
    </html>
  );
}
