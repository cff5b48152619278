import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Crd } from "@/lib/model/crd";
import { packageFile } from "./package-root";

let crd: Crd | undefined;

/**
 * The Microservice CRD that ships with Slipway, for when neither Git nor a cluster has one.
 * Callers share one copy, and must not modify it.
 */
export function builtInCrd(): Crd {
  return (crd ??= parse(readFileSync(packageFile("crd/microservice.yaml"), "utf8")) as Crd);
}
