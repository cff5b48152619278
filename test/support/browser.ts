import { AxeBuilder } from "@axe-core/playwright";
import { chromium, expect, type Locator, type Page } from "@playwright/test";
import { findProgram } from "@/lib/sandbox/programs";

export function chromiumOnPath() {
  return findProgram("chromium") ?? findProgram("chromium-browser");
}

/** Chromium from PATH, or else Playwright's own. */
export function launchBrowser() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath: chromiumOnPath(), args, timeout: 180_000 });
}

/** A click before the page has hydrated does nothing, and one after the dialog has opened cannot reach the button. */
export async function openDialog(button: Locator) {
  const dialog = button.page().getByRole("dialog");
  await expect(async () => {
    if (!(await dialog.isVisible())) await button.click({ timeout: 20_000 });
    await expect(dialog).toBeVisible({ timeout: 2_000 });
  }).toPass({ timeout: 90_000 });
}

/** What axe finds serious or critical, a line each. The page must come from `browser.newContext()`. */
export async function seriousViolations(page: Page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target.join(" ")}: ${failureSummary}`));
}

/** A line for each text box under 16 px, each control under 44 px, and a page that is too wide. A link inside a sentence is exempt. */
export function tooSmallForPhones(page: Page) {
  return page.evaluate(() => {
    const found = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const control of document.querySelectorAll("a, button, input, select, textarea, summary, [role=option], [contenteditable=true]")) {
      const isTicked = control.matches("[type=checkbox], [type=radio]");
      const { width, height } = ((isTicked && control.closest("label")) || control).getBoundingClientRect();
      if (!control.checkVisibility()) continue;
      const name = `${control.tagName} ${control.ariaLabel ?? (control.textContent || control.id)}`.slice(0, 60);
      const { fontSize, display } = getComputedStyle(control);
      const isInSentence = display === "inline" && control.parentElement!.textContent.trim() !== control.textContent.trim();
      if (Math.min(width, height) < 43.9 && !isInSentence) found.push(`${name} is ${Math.round(width)} by ${Math.round(height)} px`);
      const takesText = control.matches("input, select, textarea, [contenteditable]") && !isTicked;
      if (takesText && parseFloat(fontSize) < 16) found.push(`${name} has ${fontSize} text`);
    }
    return [...new Set(found)];
  });
}
