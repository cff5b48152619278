import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Changes } from "@/lib/changes/contract";
import { codeOf } from "@/lib/model/errors";

/** Anyone who reaches the portal can read these, so no label holds the name of a service, a namespace or a user. */
export interface Metrics {
  /** `route` is a template, never the path that was asked for. Streams have no `seconds`. */
  request(labels: { route: string; method: string; status: number }, seconds?: number): void;
  forgeCall(outcome: string, seconds: number): void;
  /** Wraps the use cases so that submissions are counted. */
  counting(changes: Changes): Changes;
  expose(): Promise<{ text: string; contentType: string }>;
}

export function createMetrics(open: { streams(): number; watches(): number }): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const buckets = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
  const counter = (name: string, help: string, labelNames: string[]): Counter => new Counter({ name, help, labelNames, registers });
  const histogram = (name: string, help: string, labelNames: string[] = []): Histogram =>
    new Histogram({ name, help, labelNames, buckets, registers });

  const requests = counter("slipway_http_requests_total", "Requests answered.", ["route", "method", "status"]);
  const requestTimes = histogram("slipway_http_request_duration_seconds", "Time to answer, streams apart.", ["route", "method"]);
  const submissions = counter("slipway_submissions_total", "Changes submitted, by outcome or error code.", ["outcome"]);
  const forgeCalls = counter("slipway_forge_requests_total", "Requests sent to the forge's API.", ["outcome"]);
  const forgeTimes = histogram("slipway_forge_request_duration_seconds", "Time for the forge to answer.");
  const streams = new Gauge({ name: "slipway_open_streams", help: "Event streams open to viewers.", registers });
  const watches = new Gauge({ name: "slipway_cluster_watches", help: "Watches kept on API servers.", registers });
  collectDefaultMetrics({ register: registry });

  return {
    request({ route, method, status }, seconds) {
      requests.inc({ route, method, status });
      if (seconds !== undefined) requestTimes.observe({ route, method }, seconds);
    },
    forgeCall(outcome, seconds) {
      forgeCalls.inc({ outcome });
      forgeTimes.observe(seconds);
    },
    counting: (changes) => ({
      ...changes,
      async submit(user, request) {
        try {
          const submission = await changes.submit(user, request);
          submissions.inc({ outcome: "unchanged" in submission ? "unchanged" : submission.created ? "created" : "repeated" });
          return submission;
        } catch (error) {
          submissions.inc({ outcome: codeOf(error) });
          throw error;
        }
      },
    }),
    async expose() {
      streams.set(open.streams());
      watches.set(open.watches());
      return { text: await registry.metrics(), contentType: registry.contentType };
    },
  };
}
