// IP addresses and ranges in the older fields of native kinds, which allow leading zeros.
import { withoutLeadingZeros } from "@/lib/cel/formats";
import { parseAddress } from "@/lib/cel/go/ip";
import type { Field } from "./field";

function bitsOf(text: string): string | undefined {
  try {
    const { bytes, zone } = parseAddress(withoutLeadingZeros(text));
    return zone === undefined ? bytes.map((byte) => byte.toString(2).padStart(8, "0")).join("") : undefined;
  } catch {
    return undefined;
  }
}

const mappedPrefix = "0".repeat(80) + "1".repeat(16);

/** The address as 32 or 128 binary digits. An IPv4 address that is mapped into IPv6 counts as IPv4. */
export function parseIp(text: string): string | undefined {
  const bits = bitsOf(text);
  return bits?.startsWith(mappedPrefix) ? bits.slice(96) : bits;
}

/** The leading binary digits that the range's addresses share, after a mark of their family. */
function parseCidr(text: string): string | undefined {
  const [, address = "", length] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const bits = bitsOf(address);
  return bits && Number(length) <= bits.length ? `${bits.length}:${bits.slice(0, Number(length))}` : undefined;
}

export function checkIp(text: string, at: Field): string | undefined {
  const bits = parseIp(text);
  if (!bits) at.invalid(text, "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)", "Must be an IP address, such as 10.9.8.7.");
  return bits;
}

export function checkCidr(text: string, at: Field): string | undefined {
  const prefix = parseCidr(text);
  const plain = parseIp(text)
    ? `Must be a range. For this one address, add /${text.includes(":") ? 128 : 32}.`
    : "Must be a range, such as 10.9.8.0/24.";
  if (!prefix) at.invalid(text, "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)", plain);
  return prefix;
}
