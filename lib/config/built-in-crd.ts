import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { packageFile } from "./package-root";
import type { Crd } from "@/lib/model/crd";

export function builtInCrd(): Crd {
  return parse(readFileSync(packageFile("crd/microservice.yaml"), "utf8")) as Crd;
}
