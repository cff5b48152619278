import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const integration = "test/**/*.integration.test.ts";
const e2e = "test/e2e/*.test.ts";

// Vitest runs a project's global setup only when one of its files is chosen, so a run builds no more than it needs.
export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // These are generous because tests start real servers. No test measures time.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    // A spare worker fills the time spent waiting for servers. More would starve Gitea until the portal's calls to it time out.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // A worker loads the large libraries once for all its files. A test that uses vi.mock must call vi.resetModules first.
    isolate: false,
    projects: [
      { extends: true, test: { name: "unit", include: ["test/**/*.test.ts"], exclude: [integration, e2e] } },
      { extends: true, test: { name: "integration", include: [integration], globalSetup: "test/support/setup-integration.ts" } },
      { extends: true, test: { name: "e2e", include: [e2e], globalSetup: "test/support/setup-e2e.ts" } },
    ],
  },
});
