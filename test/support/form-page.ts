import { expect as expectInPage, type Browser, type Page } from "@playwright/test";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { launchBrowser, seriousViolations } from "./browser";
import { startSandbox, type TestSandbox } from "./sandbox";

export const see = expectInPage.configure({ timeout: 60_000 });
export let sandbox: TestSandbox, page: Page, registry: string;
let browser: Browser, complaints: string[];

export const commit = (files: Record<string, string>) => sandbox.gitea.commit(sandbox.forge.repository, files);

export function withSandboxAndPage() {
  beforeAll(async () => {
    sandbox = await startSandbox();
    registry = `${new URL(sandbox.forge.api).host}/platform`;
  });
  afterAll(() => sandbox?.stop());
  withPage(() => sandbox.portal);
}

/** A browser for the file, and for each test a fresh page that must not throw or break its policy. */
export function withPage(baseUrl?: () => string) {
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());
  beforeEach(async () => {
    page = await (await browser.newContext({ baseURL: baseUrl?.(), permissions: ["clipboard-read", "clipboard-write"] })).newPage();
    page.setDefaultTimeout(60_000);
    complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  });
  afterEach(async () => {
    await page.context().close();
    expect(complaints).toEqual([]);
  });
}

export const field = (label: string) => page.getByLabel(label, { exact: true }).and(page.locator("input, select, textarea"));
export const button = (name: string) => page.getByRole("button", { name, exact: true });
export const editor = () => page.getByRole("textbox", { name: "YAML", exact: true });
export const editPage = (kind: string, name: string) => `/resources/dev/${kind}.platform.example.io/todo-dev/${name}/edit`;

export async function open(path: string) {
  await page.goto(path);
  await page.locator("form[aria-busy=false]").waitFor();
}

export async function yamlText() {
  await page.getByRole("button", { name: /^Cop(y|ied) YAML/ }).click();
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function paste(text: string, into = page.getByRole("heading", { level: 1 })) {
  await page.evaluate((pasted) => navigator.clipboard.writeText(pasted), text);
  await into.click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
}

export async function expectAccessible() {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await seriousViolations(page)).toEqual([]);
  }
}

export async function submittedLines(submitWith = "Open pull request") {
  await button(submitWith).click();
  await page.waitForURL(/\/changes\/\d+$/);
  const diff = await (
    await fetch(`${sandbox.forge.api}/repos/${sandbox.forge.repository}/pulls/${page.url().split("/").at(-1)}.diff`)
  ).text();
  return diff.split("\n").filter((line) => /^[-+](?![-+]{2})/.test(line));
}
