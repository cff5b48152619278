import { shareGitea } from "./gitea";
import { ensureBuilt, usePrograms } from "./programs";

export default async function setup() {
  usePrograms();
  await ensureBuilt("cli");
  return shareGitea();
}
