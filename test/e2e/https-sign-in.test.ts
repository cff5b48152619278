import { expect, onTestFinished, test } from "vitest";
import { clientVariables, startIssuer } from "../auth/issuer";
import { launchBrowser } from "../support/browser";
import { privateAuthority, tlsInFrontOf } from "../support/company-network";
import { serveForTest } from "../support/serve";

test("behind an ingress that ends TLS, a browser keeps the secure cookies, and sees why a provider said no", async () => {
  const issuer = await startIssuer({ scopes: ["openid", "profile", "email"] });
  onTestFinished(issuer.stop);
  const publicUrl = `https://127.0.0.1:${await tlsInFrontOf(() => portal.url, privateAuthority().server)}`;
  const portal = await serveForTest({ ...clientVariables(issuer.url), SLIPWAY_PUBLIC_URL: publicUrl });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  const page = await context.newPage();
  const cookies = async () => (await context.cookies()).map(({ name, secure, httpOnly }) => ({ name, secure, httpOnly }));

  issuer.visitors.push({ error: "access_denied" }, { error: "unauthorized_client" }, { email: "owner@example.com" });
  await page.goto(`${publicUrl}/changes`);
  for (const heading of ["Sign-in was declined", "Sign-in is not set up correctly"]) {
    await page.getByRole("heading", { name: heading }).waitFor();
    expect(await cookies()).toEqual([]);
    await page.getByRole("link", { name: "Try again" }).click();
  }
  await page.waitForURL(`${publicUrl}/changes`);
  expect(await page.content()).toContain("owner@example.com");
  expect(await cookies()).toEqual([{ name: "__Host-slipway-session.0", secure: true, httpOnly: true }]);

  expect(await page.evaluate(async () => (await fetch("/auth/sign-out", { method: "POST" })).url)).toBe(`${publicUrl}/auth/signed-out`);
  expect((await cookies()).map(({ name }) => name)).toEqual(["__Host-slipway-signed-out.0"]);
});
