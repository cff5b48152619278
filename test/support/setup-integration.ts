import { rm } from "node:fs/promises";
import { makeGiteaFolder } from "./gitea";
import { ensureBuilt, usePrograms } from "./programs";

export default async function setup() {
  usePrograms();
  await ensureBuilt("cli");
  const folder = (process.env.SHARED_GITEA_FOLDER = await makeGiteaFolder());
  return () => rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
