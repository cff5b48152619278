import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { DraftChangeLink } from "@/components/changes/draft-change";
import { Button } from "@/components/ui/button";
import { ExternalLink, Link } from "@/components/ui/link";
import type { User } from "@/lib/model/user";
import { Navigation } from "./navigation";
import { SignOutForm } from "./session";

export function Header({ user, repository }: { user?: User; repository?: { name: string; url?: string } }): ReactNode {
  return (
    <header className="border-b bg-surface">
      <div className="group mx-auto flex h-13 max-w-[88rem] items-center gap-3 px-4 sm:gap-6 sm:px-6">
        {/* A phone has no room for both this and the link to a draft change. */}
        <Link
          href="/"
          className="max-sm:group-has-data-draft-change:hidden flex shrink-0 items-center gap-2 text-base font-semibold tracking-tight"
        >
          <img src="/icon.svg" alt="" width={24} height={24} />
          <span className="max-sm:sr-only">Slipway</span>
        </Link>
        {user && <Navigation />}
        <div className="ml-auto flex min-w-0 items-center gap-2 sm:gap-4">
          {user && <DraftChangeLink />}
          {repository && (
            <span className="text-xs text-muted max-md:hidden">
              <ExternalLink href={repository.url} className="hover:text-ink">
                {repository.name}
              </ExternalLink>
            </span>
          )}
          {user && !user.local && (
            <SignOutForm className="flex min-w-0 items-center gap-2">
              <span className="truncate font-medium max-sm:hidden">{user.displayName ?? user.name}</span>
              <Button type="submit" variant="ghost" size="small">
                <LogOut />
                <span className="max-sm:sr-only">Sign out</span>
              </Button>
            </SignOutForm>
          )}
        </div>
      </div>
    </header>
  );
}
