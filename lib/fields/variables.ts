// What is said of a service's variables beyond their schema. A CEL rule could say some of it, but the form would then download CEL.
import { isMicroservice } from "@/lib/model/microservice";
import { isJsonObject, valueAt, type Resource } from "@/lib/model/resource";
import type { Finding } from "./findings";

const secretName =
  /(^|_)(PASSWORD|PASSWD|PASS|PWD|SECRET|TOKEN|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET|SIGNING|ENCRYPTION)_?KEY)$|[A-Z]PASSWORD$/;
const secretValue =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY|:\/\/[^\s/:@]{0,256}:[^\s/@]{1,256}@|\b(password|pwd)=[^\s;&]|^(gh[pousr]_|github_pat_|glpat-|xox[abps]-|[sr]k_live_|AKIA|eyJ)[\w-]{12}/i;
const harmless = /^(|true|false|yes|no|on|off|none|\d{1,3}|\/[\w.-]+\/[\w./-]+|\$[{(]\w+[})])$/i;

export function looksLikeCredential(name: string, value: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[.-]/g, "_")
    .toUpperCase();
  return secretValue.test(value) || (secretName.test(words) && !harmless.test(value.trim()));
}

/** Only what the change brings is remarked on, and no finding quotes a value. */
export function variableFindings(resource: unknown, previous: unknown): Finding[] {
  if (!isJsonObject(resource) || !isMicroservice(resource as Resource)) return [];
  return ["env", "secretEnv"].flatMap((field) => {
    const variables = valueAt(resource, ["spec", field]);
    return Object.entries(isJsonObject(variables) ? variables : {}).flatMap(([name, value]): Finding[] => {
      const path = ["spec", field, name];
      const isInBoth = (service: unknown): boolean =>
        ["env", "secretEnv"].every((each) => valueAt(service, ["spec", each, name]) !== undefined);
      const atName = (text: string): Finding[] => [{ path, level: "error", text, isKey: true }];
      if (/[^ -<>-~]/.test(name) && valueAt(previous, path) === undefined)
        return atName("A name can have no = and only plain ASCII characters.");
      if (field === "env" && name && isInBoth(resource) && !isInBoth(previous))
        return atName("A secret variable has this name too. Remove one of them.");
      if (typeof value !== "string" || value === valueAt(previous, path) || !looksLikeCredential(name, value)) return [];
      return [
        { path, level: "warning", text: "This looks like a credential, and it will be in Git for good. Use a secret variable instead." },
      ];
    });
  });
}
