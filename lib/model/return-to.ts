const dummyOrigin = "http://portal.invalid";

/** Returns where to go after signing in: the wanted path if it is on the portal, and otherwise the front page. */
export function safeReturnTo(wanted: string | null | undefined): string {
  if (!wanted?.startsWith("/") || !URL.canParse(wanted, dummyOrigin)) return "/";
  // Parse it as a browser would. Browsers read "/\host" and "/<tab>/host" as another site, and "/.//host" as "//host".
  const { origin, pathname, search } = new URL(wanted, dummyOrigin);
  const path = pathname + search;
  return origin === dummyOrigin && !/^\/(\/|auth\/)/.test(pathname) && path.length <= 2000 ? path : "/";
}

function withReturnTo(page: string, returnTo: string | undefined): string {
  const path = safeReturnTo(returnTo);
  return path === "/" ? page : `${page}?${new URLSearchParams({ returnTo: path })}`;
}

export const signInPath = (returnTo?: string): string => withReturnTo("/auth/sign-in", returnTo);
export const signedOutPath = (returnTo?: string): string => withReturnTo("/auth/signed-out", returnTo);
