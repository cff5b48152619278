// Passwords that rotate, as ECR's do, and a token service that refuses repositories it does not know, as GHCR's does.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test } from "vitest";
import { checkRegistries } from "@/lib/cli/doctor/services";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { createRegistries } from "@/lib/registry/registries";
import { recordOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";

const digest = `sha256:${"a".repeat(64)}`;

function authFileFor(host: string, password: string) {
  const file = join(scratch(), "config.json");
  const write = (secret: string) => writeFileSync(file, JSON.stringify({ auths: { [host]: { auth: btoa(`robot:${secret}`) } } }));
  write(password);
  return { file, write };
}

async function basicRegistry(password: () => string) {
  return recordOnLoopback(({ headers }, response) =>
    headers.authorization === `Basic ${btoa(`robot:${password()}`)}`
      ? response.writeHead(200, { "docker-content-digest": digest }).end("{}")
      : response.writeHead(401, { "www-authenticate": 'Basic realm="registry"' }).end(),
  );
}

test("a rotated password is used without a restart, and a half-written file changes nothing", async () => {
  let password = "morning";
  const registry = await basicRegistry(() => password);
  const { file, write } = authFileFor(registry.host, password);
  const settings = readRegistrySettings({ SLIPWAY_REGISTRIES: registry.url, SLIPWAY_REGISTRY_AUTH_FILE: file });
  const { inspect } = createRegistries(settings, pino({ level: "silent" }));
  const stateOf = async (image: string) => (await inspect(`${registry.host}/${image}`)).state;
  expect(await stateOf("app:1")).toBe("found");
  password = "evening";
  expect(await stateOf("app:2")).toBe("unchecked");
  write(password);
  expect(await stateOf("app:3")).toBe("found");
  writeFileSync(file, '{"auths": {');
  expect(await stateOf("other:1")).toBe("found");
});

test("doctor names no repository, and tells a public look-up, a good password and a wrong one apart", async () => {
  const registry = await recordOnLoopback(({ url, headers }, response) => {
    const challenge = `Bearer realm="${registry.url}/token",service="registry",scope="repository:user/image:pull"`;
    if (url === "/v2/")
      return response.writeHead(headers.authorization === "Bearer granted" ? 200 : 401, { "www-authenticate": challenge }).end();
    const isGranted = url === "/token?service=registry" && headers.authorization === `Basic ${btoa("robot:good")}`;
    response.writeHead(isGranted ? 200 : 403).end(isGranted ? '{"token":"granted"}' : '{"errors":[{"code":"DENIED"}]}');
  });
  async function doctor({ url, host }: typeof registry, password?: string) {
    const SLIPWAY_REGISTRY_AUTH_FILE = password && authFileFor(host, password).file;
    const [{ state, message }] = await checkRegistries({ SLIPWAY_REGISTRIES: url, SLIPWAY_REGISTRY_AUTH_FILE });
    return `${state}: ${message}`;
  }
  expect(await doctor(registry)).toMatch(/^ok: .*only public images/);
  expect(await doctor(registry, "good")).toMatch(/^ok: .*with credentials/);
  expect(await doctor(registry, "stale")).toMatch(/^warning: .*refuses the password of robot/);
  expect(await doctor(await basicRegistry(() => "good"))).toMatch(/^warning: .*needs a password/);
});
