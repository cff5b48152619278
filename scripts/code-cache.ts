// Runs `slipway validate` with the given arguments, and saves the code that V8 compiled for it.
import { writeFileSync } from "node:fs";
import { codeCacheFile, runPrecompiled } from "@/lib/cli/precompiled";

const script = runPrecompiled();
process.on("exit", () => writeFileSync(codeCacheFile, script.createCachedData()));
