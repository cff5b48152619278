import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { childrenOf } from "@/lib/workload/children";
import type { Child } from "@/lib/workload/kinds";
import { slipway } from "../support/cli";
import type { Release } from "./releases";

const service = {
  apiVersion: "platform.example.io/v1alpha1",
  kind: "Microservice",
  metadata: { name: "web", namespace: "todo", uid: "0", labels: { "app.kubernetes.io/owner": "todo-team" } },
  spec: { image: "registry.example.com/web:1.0.0", port: 8080 },
};

const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** What this checkout makes of each file that a user of that release stored. */
export const meaningOf = {
  platformConfig: (release: Release) => asJson(parsePlatformConfig(release.text("slipway.yaml"))),

  /** The children carry a digest of their spec, so any difference here would restart every pod on an upgrade. */
  operatorSettings: (release: Release, running: Child[][] = []) =>
    asJson(
      [release.text("operator-settings.yaml"), ""].map((text, index) =>
        childrenOf(service, parseOperatorSettings(text), running[index]?.[0]).slice(0, 2),
      ),
    ),

  async savedSchemas(release: Release) {
    const args = ["validate", "-o", "json", "--schemas", release.path("schemas"), "-"];
    const { exitCode, stdout } = await slipway(args, { input: release.text("manifests.yaml") });
    const { findings, summary } = JSON.parse(String(stdout));
    // The wording of `plain` is Slipway's own and may improve. `message` is the API server's.
    return { exitCode, summary, findings: findings.map(({ plain, ...finding }) => finding) };
  },
};
