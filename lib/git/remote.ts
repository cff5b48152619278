import { PortalError, type ErrorCode } from "@/lib/model/errors";
import { gitAuthoritiesEnvironment } from "@/lib/network/authorities";
import { gitProxyEnvironment } from "@/lib/network/proxy";

export interface Credentials {
  username: string;
  password: string;
}

/** Git's settings for one call to the remote. They travel by environment, so no argument or file holds the token. */
export function remoteEnvironment({ username, password }: Credentials): Record<string, string> {
  const settings = Object.entries({
    "http.extraHeader": `Authorization: Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`,
    // The header would follow a redirect to any host.
    "http.followRedirects": "false",
    "credential.helper": "",
  });
  const numbered = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const network = { ...gitProxyEnvironment(process.env), ...gitAuthoritiesEnvironment(process.env) };
  return { ...network, ...Object.fromEntries(numbered), GIT_CONFIG_COUNT: String(settings.length), GIT_ASKPASS: "", SSH_ASKPASS: "" };
}

const refusals: [RegExp, ErrorCode, message: string, remedy: string][] = [
  [
    /CONNECT tunnel failed|from proxy after CONNECT|resolve proxy/i,
    "unavailable",
    "The proxy does not let Git reach the repository.",
    "Check HTTPS_PROXY, or add the forge to NO_PROXY.",
  ],
  [/returned error: 429|rate limit/i, "rate-limited", "The forge is limiting the portal's requests.", "Try again in a minute."],
  [
    /could not read (Username|Password)|Authentication failed|returned error: 401/i,
    "misconfigured",
    "The forge does not accept the portal's credentials.",
    "Check that the token is valid and has not expired.",
  ],
  [
    /verified signatures?|signed commits?|unverified commit/i,
    "misconfigured",
    "The repository takes only signed commits.",
    "Set SLIPWAY_SIGNING_KEY_FILE to a key that the forge knows as the portal's.",
  ],
  [
    /push protection|contain secrets/i,
    "refused",
    "The forge found what looks like a secret in the change.",
    "Refer to a Secret instead of pasting its value.",
  ],
  [
    /added to a merge queue|queued for merging/i,
    "refused",
    "The pull request is in the merge queue, so its branch cannot be changed.",
    "Let it merge, or take it out of the queue.",
  ],
  [
    /protected branch|rule violations|hook declined|GH00[0-9]/i,
    "misconfigured",
    "A rule of the repository refused the portal's push.",
    "Let the portal's account create, force-push and delete branches under slipway/.",
  ],
  [
    /'refs\/heads\/slipway' exists|directory file conflict/,
    "misconfigured",
    "A branch is in the way of the portal's branches.",
    "Rename the branch called slipway.",
  ],
  [
    /returned error: 403|permission (to .* )?denied|not allowed to (push|write)|archived/i,
    "misconfigured",
    "The forge denies the portal's account access to the repository.",
    "Give it write access to the contents. If it has that, try again.",
  ],
  [/returned error: 30\d/, "misconfigured", "The repository has moved.", "Set SLIPWAY_REPOSITORY to its new address."],
  [
    /repository .*not found|does not appear to be a git repository/i,
    "misconfigured",
    "The repository was not found.",
    "Check SLIPWAY_REPOSITORY, and that the portal's account may read it.",
  ],
  [
    /couldn't find remote ref/,
    "misconfigured",
    "The repository does not have the branch to follow.",
    "Push a first commit, or correct SLIPWAY_BRANCH.",
  ],
  [
    /certificate/i,
    "misconfigured",
    "Git does not trust the forge's certificate.",
    "Point NODE_EXTRA_CA_CERTS at its certificate authority, and GIT_SSL_CAINFO too if that is set.",
  ],
  [/No space left|Read-only file system/, "unavailable", "The forge cannot write to its disk.", "Tell whoever runs the forge."],
];

/** Git's own words can name other teams' files, so they go to the log as the cause and people get advice. */
export function adviceFor(output: string): PortalError {
  const cause = new Error(output);
  const [, code, message, remedy] = refusals.find(([pattern]) => pattern.test(output)) ?? [];
  if (!code || !message)
    return new PortalError("unavailable", { message: "Git cannot reach the repository.", remedy: "Try again in a moment.", cause });
  return new PortalError(code, { message, remedy, cause, retryAfterSeconds: code === "rate-limited" ? 30 : undefined });
}

const signsOfDamage = [
  /not a git repository|cannot change to|bad config/i,
  /cannot lock ref|unable to (resolve|update)|broken|(unexpected|unterminated) line/i,
  /corrupt|bad object|is empty|necessary objects|unresolved deltas|unable to (read|unpack)/i,
];

/** Whether Git blames its own files, rather than the remote. */
export function blamesCache(output: string): boolean {
  // A failed connection has words in common with those, such as "Broken pipe".
  const ownLines = output.split("\n").filter((line) => !/^remote:|unable to access|RPC failed|broken pipe/i.test(line));
  return ownLines.some((line) => signsOfDamage.some((sign) => sign.test(line)));
}
