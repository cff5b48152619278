import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { git } from "@/lib/git/git";
import { createMirror, type MirrorOptions } from "@/lib/git/mirror";
import { scratch, writeFiles } from "@/test/support/scratch";

const password = "the-token";
const file = (path: string, text: string | null) => ({ path, content: text === null ? null : Buffer.from(text), mode: "100644" });
const message = "Edit\n\nSlipway-Record: none";

function mirrorOf(url: string, options: Partial<MirrorOptions> = {}) {
  const credentials = async () => ({ username: "portal", password });
  const mirror = createMirror({ cacheDir: scratch(), url, credentials, log: pino({ level: "silent" }), ...options });
  onTestFinished(mirror.stop);
  return mirror;
}

async function origin() {
  const url = scratch();
  await git(url, ["init", "--quiet", "--initial-branch=trunk"]);
  async function commit(files: Record<string, string>, ...flags: string[]) {
    writeFiles(url, files);
    await git(url, ["add", "."]);
    await git(url, [
      "-c",
      "user.name=owner",
      "-c",
      "user.email=owner@example.invalid",
      "commit",
      "--quiet",
      ...(flags.length ? flags : ["-m", "Edit"]),
    ]);
    return git(url, ["rev-parse", "HEAD"]);
  }
  return { url, commit, head: await commit({ "apps/a/one.yaml": "one\n", "apps/b/two.yaml": "two\n" }) };
}

test("follows the default branch and tells when it moves", async () => {
  const { url, head, commit } = await origin();
  const mirror = mirrorOf(url);
  const seen: string[] = [];
  mirror.subscribe((moved) => seen.push(moved));
  mirror.start();
  await expect.poll(() => seen).toEqual([head]);
  const next = await commit({ "three.yaml": "three\n" });
  await expect.poll(() => seen).toEqual([head, next]);
  expect(mirror.snapshot()?.branch).toBe("trunk");
});

test("builds a commit with odd paths, and drops a folder that it empties", async () => {
  const { url, head } = await origin();
  const mirror = mirrorOf(url);
  await mirror.refresh();
  const odd = 'apps/a/"sp ace"\\é\n.yaml';
  const commit = await mirror.commit({
    parent: head,
    message,
    edits: [file(odd, "odd\r\n"), file("apps/b/two.yaml", null)],
    author: { name: "..." },
  });
  expect((await git(mirror.gitDir, ["ls-tree", "-rtz", "--name-only", commit])).split("\0")).toEqual([
    "apps",
    "apps/a",
    odd,
    "apps/a/one.yaml",
    "",
  ]);
  expect(await git(mirror.gitDir, ["cat-file", "blob", `${commit}:${odd}`])).toBe("odd\r");
  expect(await mirror.readCommit(commit)).toMatchObject({ parent: head, intact: true });
  expect(await git(mirror.gitDir, ["for-each-ref", "--format=%(refname)"])).toBe("refs/heads/trunk");
});

test("creates a branch once, even for the same commit, and moves it only from where it is", async () => {
  const { url, head } = await origin();
  const mirror = mirrorOf(url);
  await mirror.refresh();
  const [first, second] = await Promise.all(["1", "2"].map((text) => mirror.commit({ parent: head, message, edits: [file("new", text)] })));
  expect(await mirror.push([{ branch: "slipway/a/1", to: first }])).toBe(true);
  expect(await mirror.push([{ branch: "slipway/a/1", to: first }])).toBe(false);
  expect(await mirror.push([{ branch: "slipway/a/1", to: second }])).toBe(false);
  expect(
    await mirror.push([
      { branch: "slipway/a/1", from: second },
      { branch: "slipway/a/2", to: second },
    ]),
  ).toBe(false);
  expect((await mirror.refresh()).branches).toEqual(new Map([["slipway/a/1", first]]));
  expect(
    await mirror.push([
      { branch: "slipway/a/1", from: first },
      { branch: "slipway/a/2", to: second },
    ]),
  ).toBe(true);
  expect((await mirror.refresh()).branches).toEqual(new Map([["slipway/a/2", second]]));
});

test("knows a commit that a person amended", async () => {
  const { url, head, commit } = await origin();
  const mirror = mirrorOf(url);
  await mirror.refresh();
  await mirror.push([{ branch: "slipway/a/1", to: await mirror.commit({ parent: head, message, edits: [file("new", "ours")] }) }]);
  await git(url, ["switch", "--quiet", "slipway/a/1"]);
  const amended = await commit({ new: "theirs" }, "--amend", "--no-edit");
  await mirror.refresh();
  expect(await mirror.readCommit(amended)).toMatchObject({ intact: false });
});

const emptyOut = (folder: string) => readdirSync(folder).forEach((name) => rmSync(join(folder, name), { recursive: true }));

test.each<[string, (gitDir: string) => void]>([
  ["was deleted", (gitDir) => rmSync(gitDir, { recursive: true })],
  ["was emptied", emptyOut],
  ["lost its objects", (gitDir) => emptyOut(join(gitDir, "objects"))],
  ["has a half-written ref", (gitDir) => writeFileSync(join(gitDir, "refs/heads/trunk"), "12")],
  ["has a lock left by a crash", (gitDir) => writeFileSync(join(gitDir, "refs/heads/trunk.lock"), "")],
])("heals a cache that %s, and leaves the checkout around it alone", async (_damage, damage) => {
  const [{ url, commit }, around] = [await origin(), await origin()];
  const mirror = mirrorOf(url, { cacheDir: around.url });
  await mirror.refresh();
  damage(mirror.gitDir);
  const next = await commit({ "three.yaml": "three\n" });
  expect((await mirror.refresh()).head).toBe(next);
  expect(await git(mirror.gitDir, ["cat-file", "blob", "HEAD:apps/a/one.yaml"])).toBe("one");
  expect(await git(around.url, ["rev-parse", "trunk"])).toBe(around.head);
});

test("signs with a key that was mounted readable and pasted with CRLF", async () => {
  const { url, head } = await origin();
  const key = join(scratch(), "key");
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(key, readFileSync(key, "utf8").trim().replaceAll("\n", "\r\n"));
  chmodSync(key, 0o644);
  writeFileSync(`${key}.allowed`, `portal@example.invalid ${readFileSync(`${key}.pub`, "utf8")}`);
  const mirror = mirrorOf(url, { signingKeyFile: key });
  await mirror.refresh();
  const draft = { parent: head, message, edits: [file("new", "text")] };
  const commit = await mirror.commit(draft);
  expect(await git(mirror.gitDir, ["-c", `gpg.ssh.allowedSignersFile=${key}.allowed`, "log", "-1", "--format=%G?", commit])).toBe("G");
  writeFileSync(key, "no key");
  await expect(mirror.commit(draft)).rejects.toMatchObject({ code: "misconfigured", message: "The commit could not be signed." });
});

test.each([
  [401, "misconfigured", "credentials"],
  [403, "misconfigured", "write access"],
  [404, "misconfigured", "SLIPWAY_REPOSITORY"],
  [301, "misconfigured", "moved"],
  [429, "rate-limited", "limiting"],
  [502, "unavailable", "cannot reach"],
])("turns HTTP %i into advice, and keeps the token out of the cache", async (status, code, advice) => {
  const sent: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    sent.push(request.headers.authorization);
    response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  const mirror = mirrorOf(`http://127.0.0.1:${(server.address() as AddressInfo).port}/platform/gitops.git`, { branch: "main" });
  await expect(mirror.refresh()).rejects.toMatchObject({ code });
  expect(mirror.trouble()).toContain(advice);
  expect(sent).toEqual([`Basic ${btoa(`portal:${password}`)}`]);
  expect((await execa("grep", ["-r", "-e", password, "-e", "Basic", mirror.gitDir], { reject: false })).exitCode).toBe(1);
});

test("says what to do about a repository's rule and about an empty repository", async () => {
  const { url, head } = await origin();
  writeFiles(url, { ".git/hooks/pre-receive": "#!/bin/sh\necho 'Commits must have verified signatures.'\nexit 1\n" });
  chmodSync(join(url, ".git/hooks/pre-receive"), 0o755);
  const mirror = mirrorOf(url);
  await mirror.refresh();
  await expect(mirror.push([{ branch: "slipway/a/1", to: head }])).rejects.toThrow("only signed commits");
  const empty = scratch();
  await git(empty, ["init", "--quiet"]);
  await expect(mirrorOf(empty).refresh()).rejects.toThrow("The repository is empty.");
});
