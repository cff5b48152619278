import { type NextRequest, NextResponse } from "next/server";
import { portal } from "@/lib/server/current";
import { notSignedIn } from "@/lib/server/http/handler";
import { problemResponse } from "@/lib/server/http/problem";

function contentSecurityPolicy(nonce: string): string {
  // React's development build rebuilds stacks with eval, and its overlay has inline styles.
  const developing = process.env.NODE_ENV === "development";
  return [
    "default-src 'none'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'${developing ? " 'unsafe-eval'" : ""}`,
    `style-src 'self' ${developing ? "'unsafe-inline'" : `'nonce-${nonce}'`}`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Pages check for a user too, but only the proxy knows the URL to return to after signing in. */
async function requireSignIn({ headers, nextUrl }: NextRequest): Promise<Response | undefined> {
  if (nextUrl.pathname.startsWith("/auth/") || (await portal().auth.authenticate(headers))) return undefined;
  // The router's fetch cannot follow a redirect to the identity provider. After a 401 it reloads the whole page, which can.
  if (headers.get("sec-fetch-dest") === "empty") throw notSignedIn();
  return NextResponse.redirect(
    new URL(portal().auth.entryPath(headers, nextUrl.pathname + nextUrl.search), portal().settings.publicUrl),
    303,
  );
}

export async function proxy(request: NextRequest): Promise<Response> {
  const refusal = await requireSignIn(request).catch(problemResponse);
  if (refusal) return refusal;
  const policy = contentSecurityPolicy(btoa(crypto.randomUUID()));
  // Next.js takes the nonce for its scripts from the request's policy.
  const headers = new Headers(request.headers);
  headers.set("content-security-policy", policy);
  return NextResponse.next({ request: { headers }, headers: { "content-security-policy": policy } });
}

// API routes authenticate by themselves, and the proxy would buffer their bodies. The probes and the files in public/ need no sign-in.
export const config = {
  matcher: "/((?!api/|_next/static/|(?:healthz|readyz|metrics|icon\\.svg|robots\\.txt|slipway\\.schema\\.json)$).*)",
};
