// ConfigMaps and Secrets. No message here holds a value.
import type { V1ConfigMap, V1Secret } from "@kubernetes/client-node";
import { succeeds } from "@/lib/cel/formats";
import { fromUtf8, utf8 } from "@/lib/cel/go/print";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { configKey } from "../text-rules";
import { checkUnchanged, firstDifference } from "../values";

const maxBytes = 1024 * 1024;
const neededKeys = new Map([
  ["kubernetes.io/dockercfg", [".dockercfg"]],
  ["kubernetes.io/dockerconfigjson", [".dockerconfigjson"]],
  ["kubernetes.io/ssh-auth", ["ssh-privatekey"]],
  ["kubernetes.io/tls", ["tls.crt", "tls.key"]],
]);

const sizeOfBase64 = (text: string): number => Math.floor((text.replace(/[\r\n=]/g, "").length * 3) / 4);
const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);
const toBase64 = (text: string): string => btoa(Array.from(utf8(text), (byte) => String.fromCharCode(byte)).join(""));
const fromBase64 = (text: string): string => fromUtf8(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));

const isJsonMap = succeeds((base64) => {
  const value: unknown = JSON.parse(fromBase64(base64));
  if (typeof value !== "object" || Array.isArray(value)) throw new TypeError("This is not a JSON object.");
});

function checkStaysImmutable<Data extends V1ConfigMap>(object: Data, old: Data, keys: (keyof Data & string)[], at: Field): void {
  if (!old.immutable) return;
  const plain = "This cannot change, since the resource is marked immutable. Create it under a new name.";
  for (const key of ["immutable", ...keys] as const)
    if (firstDifference(object[key], old[key])) at.to(key).forbidden("field is immutable when `immutable` is set", plain);
}

export const configMap: KindRules<V1ConfigMap> = {
  check({ data = {}, binaryData = {} }, at) {
    for (const key of Object.keys(data)) {
      at.to("data").key(key).matches(key, configKey);
      if (Object.hasOwn(binaryData, key))
        at.to("data").key(key).invalid(key, "duplicate of key present in binaryData", "binaryData has this key too.");
    }
    for (const key of Object.keys(binaryData)) at.to("binaryData").key(key).matches(key, configKey);
    const [texts, binarySize] = [Object.values(data), sum(Object.values(binaryData).map(sizeOfBase64))];
    const mayBeTooLong = binarySize + 3 * sum(texts.map(({ length }) => length)) > maxBytes;
    if (mayBeTooLong && binarySize + sum(texts.map((text) => utf8(text).length)) > maxBytes) at.alias("[]", "data").tooLong(maxBytes);
  },
  checkChange: (object, at, old) => checkStaysImmutable(object, old, ["data", "binaryData"], at),
};

export const secret: KindRules<V1Secret> = {
  prepare(secret, at) {
    secret.type ??= "Opaque";
    const { data = {}, stringData = {} } = secret;
    for (const key of Object.keys(data)) at.to("data").key(key).matches(key, configKey);
    for (const key of Object.keys(stringData)) at.alias("data", "stringData").key(key).matches(key, configKey);
    if (secret.stringData)
      secret.data = { ...data, ...Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, toBase64(text)])) };
    delete secret.stringData;
  },
  check({ metadata, type = "", data = {} }, root) {
    const at = root.to("data");
    if (sum(Object.values(data).map(sizeOfBase64)) > maxBytes) at.tooLong(maxBytes);
    const missing = (key: string, plain = `A Secret of this type needs the key "${key}".`): void => at.key(key).required(undefined, plain);
    for (const key of neededKeys.get(type) ?? []) {
      if (data[key] === undefined || (key === "ssh-privatekey" && !data[key])) missing(key);
      else if (key.startsWith(".docker") && !isJsonMap(data[key]))
        at.key(key).invalid("<secret contents redacted>", "is not a JSON object", "Must be a JSON object.");
    }
    if (type === "kubernetes.io/basic-auth" && data.username === undefined && data.password === undefined)
      for (const key of ["username", "password"]) missing(key, "A Secret of this type needs a username or a password.");
    const accountName = "kubernetes.io/service-account.name";
    if (type === "kubernetes.io/service-account-token")
      root.to("metadata", "annotations").key(accountName).needs(metadata.annotations?.[accountName]);
  },
  checkChange(object, at, old) {
    checkUnchanged(object.type, old.type, at.to("type"));
    checkStaysImmutable(object, old, ["data"], at);
  },
};
