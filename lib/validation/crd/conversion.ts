// A CRD's conversion between versions, and the webhook that does it.
import { parseUrl, type Url } from "@/lib/cel/go/url";
import { dnsSubdomain } from "@/lib/cel/names";
import type { FieldError } from "@/lib/model/verdict";
import { forbidden, invalid, required, unsupported } from "../errors";
import { childPath, toFieldPath } from "../field-path";
import { plainEnum } from "../plain-messages";
import type { Conversion, CrdError, WebhookClient } from "./contract";
import { renamed } from "./errors";
import { labelErrors } from "./names";

const strategies = ["None", "Webhook"];
const strategyPath = toFieldPath(["spec", "conversion", "strategy"]);
const clientPath = toFieldPath(["spec", "conversion", "webhook", "clientConfig"]);
const reviewsPath = toFieldPath(["spec", "conversion", "webhook", "conversionReviewVersions"]);

/** The server repeats a password in its error. That is left out here. */
function urlErrors(text: string): FieldError[] {
  const at = childPath(clientPath, "url");
  const [form, plain] = ["; desired format: https://host[/path]", "Must be an https URL with no user, query or fragment."];
  let url: Url;
  try {
    url = parseUrl(text || "/");
  } catch {
    return [required(at, `url must be a valid URL${form}`, plain)];
  }
  const fragment = /#(.+)/s.exec(text)?.[1];
  return [
    url.scheme !== "https" && invalid(at, url.scheme, `'https' is the only allowed URL scheme${form}`, plain),
    !url.host && invalid(at, "", `host must be specified${form}`, plain),
    /^[^/?#]*\/\/[^/?#]*@/.test(text) && invalid(at, "…", "user information is not permitted in the URL", plain),
    fragment && invalid(at, fragment, "fragments are not permitted in the URL", plain),
    url.rawQuery && invalid(at, "…", "query parameters are not permitted in the URL", plain),
  ].filter((error) => typeof error === "object");
}

function serviceErrors({ name, namespace, path = "/", port = 443 }: NonNullable<WebhookClient["service"]>): FieldError[] {
  const at = (key: string) => childPath(childPath(clientPath, "service"), key);
  // The server mixes the two up, and names the one that is there.
  const lacking = (key: string, named: string): FieldError => ({ ...required(at(key)), field: required(at(named)).field });
  const errors = [...(name ? [] : [lacking("name", "namespace")]), ...(namespace ? [] : [lacking("namespace", "name")])];
  if (port < 1 || port > 65535) {
    errors.push(invalid(at("port"), port, "port is not valid: must be between 1 and 65535, inclusive", "Must be between 1 and 65535."));
  }
  const segments = path === "/" ? [] : path.slice(1).replace(/\/$/, "").split("/");
  const problems = segments.flatMap((segment, index) =>
    segment ? dnsSubdomain(segment).map(({ message }) => `segment[${index}]: ${message}`) : `segment[${index}] may not be empty`,
  );
  const [problem] = path.startsWith("/") ? problems : ["must start with a '/'"];
  if (problem) errors.push(invalid(at("path"), path, problem, 'Must be a path in lowercase, such as "/convert".'));
  return errors;
}

function clientErrors(client: WebhookClient | undefined): FieldError[] {
  const plain = "Give the webhook either a service or a url, under webhook.clientConfig.";
  if (!client) return [required(clientPath, "required when strategy is set to Webhook", plain)];
  if ((client.url === undefined) === !client.service) return [required(clientPath, "exactly one of url or service is required", plain)];
  return client.service ? serviceErrors(client.service) : urlErrors(client.url!);
}

function reviewVersionErrors(versions: string[] | undefined): CrdError[] {
  const plain = 'List the versions of ConversionReview that the webhook understands, such as ["v1"], under conversionReviewVersions.';
  if (!versions) return [required(reviewsPath, undefined, plain)];
  const errors: CrdError[] = versions.flatMap((version, index) => {
    const at = childPath(reviewsPath, index);
    return versions.indexOf(version) < index ? invalid(at, version, "duplicate version", "Is listed twice.") : labelErrors(at, version);
  });
  if (versions.includes("v1") || versions.includes("v1beta1")) return errors;
  return [...errors, { ...invalid(reviewsPath, versions, "must include at least one of v1, v1beta1", plain), waiver: "review version" }];
}

function hasBadCaBundle(conversion: Conversion | undefined): boolean {
  const bundle = conversion?.webhook?.clientConfig?.caBundle;
  return bundle !== undefined && !/-----BEGIN CERTIFICATE-----\s+MI[\w+/=\s]+-----END CERTIFICATE-----/.test(atob(bundle));
}

/** A new CRD may have a placeholder for its CA bundle, but an existing one may not gain one. */
function caBundleErrors(conversion: Conversion, existing: { conversion?: Conversion } | undefined): FieldError[] {
  if (!existing || hasBadCaBundle(existing.conversion) || !hasBadCaBundle(conversion)) return [];
  const plain = "Must be a PEM certificate in base64. Remove caBundle if something else fills it in.";
  return [invalid(childPath(clientPath, "caBundle"), "…", "unable to load root certificates", plain)];
}

export function conversionErrors(conversion: Conversion | undefined, existing: { conversion?: Conversion } | undefined): CrdError[] {
  if (!conversion) return [];
  const { strategy, webhook: { clientConfig, conversionReviewVersions } = {} } = conversion;
  const errors: CrdError[] = [];
  if (!strategy) errors.push(required(strategyPath, undefined, 'Set strategy to "None" or "Webhook".'));
  else if (!strategies.includes(strategy)) errors.push(unsupported(strategyPath, strategy, strategies, plainEnum(strategy, strategies)));
  if (strategy === "Webhook") {
    errors.push(...clientErrors(clientConfig), ...caBundleErrors(conversion, existing), ...reviewVersionErrors(conversionReviewVersions));
  } else {
    const [detail, plain] = ["should not be set when strategy is not set to Webhook", 'Set strategy to "Webhook", or remove webhook.'];
    if (clientConfig) errors.push(forbidden(clientPath, detail, plain));
    if (conversionReviewVersions) errors.push(forbidden(reviewsPath, detail, plain));
  }
  return renamed(renamed(errors, "webhook.clientConfig", "webhookClientConfig"), "webhook.conversionReview", "conversionReview");
}
