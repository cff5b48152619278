import fc from "fast-check";
import { expect, test } from "vitest";
import { conditionsOf } from "@/lib/health/conditions";
import { assess } from "@/lib/health/health";
import { healths } from "@/lib/model/status";

const object = (status: unknown, metadata = {}) =>
  ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a", generation: 2, ...metadata }, status }) as never;
const is = (type: string, status = "True", rest = {}) => ({ type, status, ...rest });

test.each([
  ["no status", undefined, "unknown", false],
  ["an empty status", {}, "unknown", false],
  ["the default that no controller has replaced", { observedGeneration: -1 }, "unknown", false],
  ["a status that says nothing of readiness", { observedGeneration: 2, endpoint: "db:5432" }, "unknown", true],
  ["only conditions of its own convention", { conditions: [is("Provisioned", "False")] }, "unknown", true],
  ["Ready", { observedGeneration: 2, conditions: [is("Ready")] }, "ready", true],
  ["Ready, from a controller that names no generation", { conditions: [is("Ready")] }, "ready", true],
  ["Ready for an older generation", { observedGeneration: 1, conditions: [is("Ready")] }, "progressing", false],
  ["Ready for an older generation, given as text", { observedGeneration: "1", conditions: [is("Ready")] }, "progressing", false],
  ["a Ready condition that is itself older", { conditions: [is("Ready", "True", { observedGeneration: 1 })] }, "progressing", false],
  ["Stalled for an older generation", { observedGeneration: 1, conditions: [is("Stalled")] }, "progressing", false],
  [
    "a Stalled condition left from an older generation",
    { conditions: [is("Stalled", "True", { observedGeneration: 1 }), is("Ready")] },
    "ready",
    true,
  ],
  ["Stalled beside Ready", { conditions: [is("Ready"), is("Stalled")] }, "failed", true],
  ["Reconciling beside Ready", { conditions: [is("Ready"), is("Reconciling")] }, "progressing", true],
  ["Ready=False", { conditions: [is("Ready", "False")] }, "progressing", true],
  ["Ready=Unknown", { conditions: [is("Ready", "Unknown")] }, "progressing", true],
  ["no Ready, but reconciling finished", { observedGeneration: 2, conditions: [is("Reconciling", "False")] }, "ready", true],
  [
    "reconciling finished in the phase Failed",
    { observedGeneration: 2, phase: "Failed", conditions: [is("Reconciling", "False")] },
    "failed",
    true,
  ],
  ["only the phase Ready", { observedGeneration: 2, phase: "Ready" }, "ready", true],
  ["only the phase Progressing", { observedGeneration: 2, phase: "Progressing" }, "progressing", true],
  ["only the phase Failed", { observedGeneration: 2, phase: "Failed" }, "failed", true],
  ["the phase Ready for an older generation", { observedGeneration: 1, phase: "Ready" }, "progressing", false],
  ["a phase that could mean anything", { phase: "Running" }, "unknown", true],
  ["a phase that its conditions contradict", { phase: "Ready", conditions: [is("Ready", "False")] }, "progressing", true],
])("a resource with %s gets the right health", (_, status, health, observed) => {
  expect(assess(object(status))).toMatchObject({ health, observed });
});

test("a deletion beats every status, and names what holds it up", () => {
  const deleted = object({ conditions: [is("Ready")] }, { deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: ["example.com/backup"] });
  expect(assess(deleted)).toMatchObject({ health: "terminating", message: "Its deletion is waiting for example.com/backup." });
});

test("the message is that of the condition which decides", () => {
  const conditions = [is("Ready", "False", { message: "not ready" }), is("Stalled", "True", { message: "no such image" })];
  expect(assess(object({ conditions })).message).toBe("no such image");
});

test("any status at all gets a health, and none about an older generation is ready", () => {
  const condition = fc.oneof(
    fc.jsonValue(),
    fc.record({ type: fc.constantFrom("Ready", "Stalled"), status: fc.constantFrom("True", true), message: fc.jsonValue() }),
  );
  const status = fc.record({
    phase: fc.oneof(fc.jsonValue(), fc.constant("Ready")),
    conditions: fc.oneof(fc.jsonValue(), fc.array(condition)),
  });
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), status), status, (anything, usual) => {
      expect(healths).toContain(assess(object(anything)).health);
      for (const { message = "" } of conditionsOf(object(anything))) expect(message).toBeTypeOf("string");
      expect(assess(object({ ...usual, observedGeneration: 1 })).health).toBe("progressing");
    }),
    { seed: 1 },
  );
});
