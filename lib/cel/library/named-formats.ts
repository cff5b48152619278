import { spendOnText } from "../cost";
import { formatNamed } from "../formats";
import { parseRequestUri } from "../go/url";
import { asPrefix, dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName, type NameProblem, type NameRule } from "../names";
import { CelList, Optional, Scalar } from "../values";
import type { Library } from "./overloads";

class NamedFormat extends Scalar<NameRule> {
  readonly type = "kubernetes.NamedFormat";
}

function likeSchemaFormat(name: string, message: string): NameRule {
  return (text) => (formatNamed(name)!.accepts(text) ? [] : [{ message }]);
}

function uri(text: string): NameProblem[] {
  try {
    parseRequestUri(text);
    return [];
  } catch (error) {
    return [{ message: (error as Error).message }];
  }
}

const rules: Record<string, NameRule> = {
  dns1123Label: dnsLabel,
  dns1123Subdomain: dnsSubdomain,
  dns1035Label,
  dns1123LabelPrefix: asPrefix(dnsLabel),
  dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  qualifiedName,
  labelValue,
  uri,
  uuid: likeSchemaFormat("uuid", "does not match the UUID format"),
  byte: likeSchemaFormat("byte", "invalid base64"),
  date: likeSchemaFormat("date", "invalid date"),
  datetime: likeSchemaFormat("datetime", "invalid datetime"),
};

export const formatNames = Object.keys(rules);

export const namedFormats: Library = {
  ...Object.fromEntries(Object.entries(rules).map(([name, rule]) => [`format.${name}()`, () => new NamedFormat(rule)])),
  "format.named(string)": (name: string) => new Optional(Object.hasOwn(rules, name) ? new NamedFormat(rules[name]!) : undefined),
  "kubernetes.NamedFormat validate(string)": ({ value: rule }: NamedFormat, text: string) => {
    spendOnText(text.length * 8);
    const messages = rule(text).map(({ message }) => message);
    return new Optional(messages.length > 0 ? new CelList(messages) : undefined);
  },
};
