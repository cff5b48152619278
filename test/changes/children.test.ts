import { expect, test } from "vitest";
import { childManifests } from "@/lib/changes/text/children";
import { parseOperatorSettings } from "@/lib/config/operator-settings";

test("a preview shows the service's own variables, and no value of the platform's", () => {
  const settings = parseOperatorSettings(`
    env: { OTEL_EXPORTER_OTLP_HEADERS: "api-key=first", SENTRY_DSN: "https://second@sentry.test/1" }
    openTelemetry: { endpoint: "https://user:third@collector.test" }`);
  const catalog = { servicePlatform: () => ({ settings }), config: () => ({ environments: [{ name: "dev" }] }) };
  const metadata = { name: "web", namespace: "todo" };
  const spec = { image: "web:1", port: 80, env: { MODE: "quiet" } };
  const after = { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata, spec };
  const [{ yaml }] = childManifests(catalog, [{ environment: "dev", target: metadata, after }]);
  expect(yaml).toMatch(/SENTRY_DSN[^]*value: quiet/);
  expect(yaml).not.toMatch(/first|second|third/);
});
