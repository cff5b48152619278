// The API server stores a native kind through its Go type, which respells some values.
import { groupOf, type Json, type Path, type Resource } from "@/lib/model/resource";

const decimalSuffixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

function amountOf(quantity: Json | undefined): number {
  const [, digits, suffix = "", isBinary] = /^([-+]?[\d.]+(?:[eE][-+]?\d+)?)([numkKMGTPE])?(i)?$/.exec(String(quantity)) ?? [];
  const power = decimalSuffixes.indexOf(suffix === "K" ? "k" : suffix) - 3;
  return Number((Number(digits) * (isBinary ? 1024 : 1000) ** power).toPrecision(12));
}

export function isNative({ apiVersion }: Pick<Resource, "apiVersion">): boolean {
  return /^(\w*|(\w+|rbac\.authorization)\.k8s\.io)$/.test(groupOf(apiVersion));
}

/** `cpu: 0.5` comes back as `500m`, and empty text is left out. */
export function isRespelled(live: Json | undefined, written: Json | undefined, path: Path): boolean {
  const isQuantity = ["limits", "requests", "hard"].includes(String(path.at(-2))) || path.at(-1) === "sizeLimit";
  return live === undefined ? written === "" : isQuantity && amountOf(live) === amountOf(written);
}
