import { readFileSync } from "node:fs";
import { explain, PortalError } from "@/lib/model/errors";
import { parsePlatformConfig, type PlatformConfig } from "./platform-config";

/** Reads the local file that SLIPWAY_CONFIG names. */
export function readPlatformConfigFile(path: string): PlatformConfig {
  let text;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    throw new PortalError("misconfigured", {
      message: `SLIPWAY_CONFIG cannot be read: ${explain(cause)}.`,
      remedy: "Correct the path, or unset it.",
      cause,
    });
  }
  return parsePlatformConfig(text, path);
}
