import { existsSync } from "node:fs";
import { chown, copyFile, mkdir, mkdtemp, realpath, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";

export interface UnprivilegedSetup {
  home: string;
  program: string;
  /** Empty unless this process is root. */
  user: { uid?: number; gid?: number };
}

const nobody = { uid: 65534, gid: 65534 };

async function nobodyCanReach(path: string): Promise<boolean> {
  return !(await execa("test", ["-x", path], { ...nobody, cwd: "/", reject: false })).failed;
}

/**
 * Prepares a home for a program that refuses to run as root. Under root it runs as `nobody`, who may not be able to reach the wanted home
 * or the program. Instead of changing those folders' permissions, this links the home to a temporary folder and copies the program.
 */
export async function prepareUnprivileged(program: string, wantedHome: string): Promise<UnprivilegedSetup> {
  await mkdir(dirname(wantedHome), { recursive: true });
  const asRoot = process.getuid?.() === 0;
  if (!existsSync(wantedHome)) {
    // It may be a link whose target has been cleaned away.
    await rm(wantedHome, { force: true });
    if (!asRoot || (await nobodyCanReach(dirname(wantedHome)))) await mkdir(wantedHome, { mode: 0o700 });
    else await symlink(await mkdtemp(join((await nobodyCanReach(tmpdir())) ? tmpdir() : "/tmp", "slipway-home-")), wantedHome);
  }
  const home = await realpath(wantedHome);
  if (!asRoot) return { home, program, user: {} };

  await chown(home, nobody.uid, nobody.gid);
  if (await nobodyCanReach(program)) return { home, program, user: nobody };
  const copy = join(home, basename(program));
  await rm(copy, { force: true });
  await copyFile(program, copy);
  return { home, program: copy, user: nobody };
}
