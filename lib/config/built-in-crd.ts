import { readFileSync } from "node:fs";
import { readManifests } from "@/lib/manifests/read";
import type { Crd } from "@/lib/model/crd";
import { packageFile } from "./package-root";

let crd: Crd | undefined;

/**
 * The Microservice CRD that ships with Slipway, for when neither Git nor a cluster has one.
 * Callers share one copy, and must not modify it.
 */
export function builtInCrd(): Crd {
  return (crd ??= readManifests(readFileSync(packageFile("crd/microservice.yaml"), "utf8")).documents[0]!.value as unknown as Crd);
}
