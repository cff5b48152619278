import { hkdfSync } from "node:crypto";
import { parse, serialize } from "cookie";
import { EncryptJWT, jwtDecrypt, type JWTPayload } from "jose";

/** Browsers drop a cookie of more than 4,096 bytes, name included. */
const partLength = 3800;
const maxParts = 4;

/** Stores encrypted, expiring values in cookies. A value that is too large for one cookie is split over several. */
export interface CookieJar {
  /** Returns the encrypted text stored under that name, or "" if there is none. */
  read(headers: Headers, name: string): string;
  /** Returns the names that start with `beginning`, oldest first. */
  names(headers: Headers, beginning: string): string[];
  /** Returns undefined if the text was altered, has expired, or was encrypted under another name or secret. */
  decrypt<Value>(name: string, encrypted: string): Promise<(Value & { exp: number }) | undefined>;
  /** Returns the `Set-Cookie` values that replace the request's cookies, or undefined if the value is too large. */
  write(headers: Headers, name: string, value: JWTPayload, seconds: number): Promise<string[] | undefined>;
  clear(headers: Headers, name: string): string[];
}

export function createCookieJar(secret: string, publicUrl: string): CookieJar {
  // The label holds the format's version. Changing it signs everyone out, so cookies in an older format are never misread.
  const key = new Uint8Array(hkdfSync("sha256", secret, "", "slipway cookies v1", 32));
  const secure = publicUrl.startsWith("https:");
  // The __Host- prefix stops a sibling subdomain from setting a session cookie for the portal.
  const prefix = secure ? "__Host-slipway-" : "slipway-";
  const cookiesOf = (headers: Headers): Record<string, string | undefined> => parse(headers.get("cookie") ?? "");
  const partNames = (name: string): string[] => Array.from({ length: maxParts }, (_, index) => `${prefix}${name}.${index}`);

  function replace(headers: Headers, name: string, encrypted: string, seconds: number): string[] {
    const present = cookiesOf(headers);
    return partNames(name).flatMap((partName, index) => {
      const part = encrypted.slice(index * partLength, (index + 1) * partLength);
      if (!part && !(partName in present)) return [];
      return [serialize(partName, part, { httpOnly: true, sameSite: "lax", secure, path: "/", maxAge: part ? seconds : 0 })];
    });
  }

  return {
    read(headers, name) {
      const present = cookiesOf(headers);
      return partNames(name)
        .map((partName) => present[partName] ?? "")
        .join("");
    },
    names: (headers, beginning) =>
      Object.keys(cookiesOf(headers))
        .filter((name) => name.startsWith(prefix + beginning) && /^[\w-]+\.0$/.test(name))
        .map((name) => name.slice(prefix.length, -2)),
    async decrypt<Value>(name: string, encrypted: string) {
      const options = { audience: name, keyManagementAlgorithms: ["dir"], maxDecompressedLength: 2 ** 20 };
      return (await jwtDecrypt<Value & { exp: number }>(encrypted, key, options).catch(() => undefined))?.payload;
    },
    async write(headers, name, value, seconds) {
      const encrypted = await new EncryptJWT(value)
        .setProtectedHeader({ alg: "dir", enc: "A256GCM", zip: "DEF" })
        .setAudience(name)
        .setExpirationTime(`${seconds}s`)
        .encrypt(key);
      return encrypted.length > partLength * maxParts ? undefined : replace(headers, name, encrypted, seconds);
    },
    clear: (headers, name) => replace(headers, name, "", 0),
  };
}
