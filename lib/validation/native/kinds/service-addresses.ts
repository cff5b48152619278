// A Service's addresses. Whether the cluster has an address free, or serves its family, is not known here.
import type { V1ServiceSpec } from "@kubernetes/client-node";
import { checkCidr, checkIp, parseIp } from "../addresses";
import type { Field } from "../field";
import { hasClusterIp, isBalanced } from "./service-defaults";

const rangesAnnotation = "service.beta.kubernetes.io/load-balancer-source-ranges";
const familyOf = (address: string): string | undefined => ({ 32: "IPv4", 128: "IPv6" })[parseIp(address)?.length ?? 0];

export const isHeadless = ({ clusterIPs }: V1ServiceSpec): boolean => clusterIPs?.length === 1 && clusterIPs[0] === "None";

/** Most manifests give only `clusterIP`, which the API server reports as the first of `clusterIPs`. */
export function clusterIpField(at: Field, index: number): Field {
  return index === 0 ? at.alias("clusterIPs[0]", "clusterIP") : at.to("clusterIPs", index);
}

export function checkClusterIps(spec: V1ServiceSpec, at: Field): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy } = spec;
  const listAt = at.to("clusterIPs");
  if (!hasClusterIp(spec)) {
    for (const key of ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] as const)
      if (spec[key] !== undefined)
        at.alias(key, key === "clusterIPs" ? "clusterIP" : key).forbidden("may not be set for ExternalName services");
    return;
  }
  if (clusterIP && clusterIPs[0] !== clusterIP) listAt.invalid(clusterIPs, "first value must match `clusterIP`");
  if (!clusterIP && clusterIPs.length > 0)
    listAt.invalid(clusterIPs, "must be empty when `clusterIP` is not specified", "Also give the first address as clusterIP.");
  const families = new Set<string>();
  at.each("ipFamilies", ipFamilies, (family, at) => {
    at.oneOf(family, ["IPv4", "IPv6"]);
    at.unique(family, families);
  });
  at.to("ipFamilyPolicy").oneOf(ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"]);
  const areValid = at.passes(() =>
    clusterIPs.forEach((address, index) => {
      if (index > 0 || address !== "None") checkIp(address, clusterIpField(at, index));
      else if (clusterIPs.length > 1) listAt.invalid(clusterIPs, "'None' must be the first and only value");
    }),
  );
  if (clusterIPs.length > 2) listAt.invalid(clusterIPs, "may only hold up to 2 values");
  if ((ipFamilyPolicy ?? "SingleStack") === "SingleStack") {
    const policyAt = at.to("ipFamilyPolicy");
    const must = "must be 'RequireDualStack' or 'PreferDualStack' when multiple";
    const isExempt = ipFamilyPolicy === undefined && isHeadless(spec) && !spec.selector;
    if (clusterIPs.length === 2) policyAt.invalid(ipFamilyPolicy ?? "SingleStack", `${must} cluster IPs are specified`);
    if (ipFamilies.length === 2 && !isExempt) policyAt.invalid(ipFamilyPolicy ?? "SingleStack", `${must} IP families are specified`);
  }
  if (!areValid || isHeadless(spec)) return;
  if (clusterIPs.length > 1 && new Set(clusterIPs.map(familyOf)).size < 2)
    listAt.invalid(clusterIPs, "may specify no more than one IP for each IP family");
  clusterIPs.forEach((address, index) => {
    const family = ipFamilies[index];
    if ((family === "IPv4" || family === "IPv6") && familyOf(address) !== family)
      clusterIpField(at, index).invalid(address, `expected an ${family} value as indicated by \`ipFamilies[${index}]\``);
  });
}

export function checkExternalIp(address: string, at: Field): void {
  const bits = checkIp(address, at);
  if (!bits) return;
  const isV4 = bits.length === 32;
  const startsWith = (v4: RegExp, v6: RegExp): boolean => (isV4 ? v4 : v6).test(bits);
  if (!bits.includes("1")) at.invalid(address, `may not be unspecified (${address})`);
  if (startsWith(/^01{7}/, /^0{127}1/)) at.invalid(address, "may not be in the loopback range (127.0.0.0/8, ::1/128)");
  if (startsWith(/^1010100111111110/, /^1111111010/)) at.invalid(address, "may not be in the link-local range (169.254.0.0/16, fe80::/10)");
  if (startsWith(/^1110{21}/, /^1{8}.{4}0010/))
    at.invalid(address, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)");
}

export function checkSourceRanges(spec: V1ServiceSpec, annotations: Record<string, string> | undefined, root: Field): void {
  const [ranges, annotated] = [spec.loadBalancerSourceRanges, annotations?.[rangesAnnotation]];
  if (!ranges && annotated === undefined) return;
  const at = ranges
    ? root.to("spec").alias("LoadBalancerSourceRanges", "loadBalancerSourceRanges")
    : root.to("metadata", "annotations").key(rangesAnnotation);
  if (!isBalanced(spec)) at.forbidden("may only be used when `type` is 'LoadBalancer'");
  if (ranges) ranges.forEach((range, index) => checkCidr(range.trim(), at.to(index)));
  else if (annotated!.trim()) for (const range of annotated!.split(",")) checkCidr(range.trim(), at);
}
