import { ensureBuilt, usePrograms } from "./programs";

export default async function setup() {
  usePrograms();
  await ensureBuilt("cli");
}
