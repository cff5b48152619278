import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LuaFactory, LuaLibraries } from "wasmoon";
import { parse } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import type { Microservice } from "@/lib/workload/kinds";
import { statusOf, type ServiceState } from "@/lib/operator/status";

const script = parse(readFileSync(packageFile("crd/argocd-health.yaml"), "utf8")).data[
  "resource.customizations.health.platform.example.io_Microservice"
];
const factory = new LuaFactory();

function literal(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "nil";
  return `{${Object.entries(value)
    .map(([key, inner]) => (Array.isArray(value) ? literal(inner) : `["${key}"] = ${literal(inner)}`))
    .join(", ")}}`;
}

/** Like Argo CD, it leaves the standard libraries closed. */
async function healthOf(status: object | undefined) {
  const lua = await factory.createEngine({ openStandardLibs: false });
  lua.global.loadLibrary(LuaLibraries.Base);
  return lua.doString(`obj = ${literal({ metadata: { generation: 2 }, status })}\n${script}`).finally(() => lua.global.close());
}

const written = (phase: ServiceState["phase"], generation = 2) =>
  statusOf({ metadata: { generation } } as Microservice, { phase, reason: "Reason", message: `It is ${phase}.` }, {}, new Date());
const holding = (...types: string[]) => ({
  observedGeneration: 2,
  conditions: types.map((type) => ({ type, status: "True", message: type })),
});

test.each([
  ["a ready service", written("Ready"), { status: "Healthy", message: "It is Ready." }],
  ["a rollout", written("Progressing"), { status: "Progressing", message: "It is Progressing." }],
  ["a failure", written("Failed"), { status: "Degraded", message: "It is Failed." }],
  ["no status", undefined, { status: "Progressing" }],
  ["the default status", { observedGeneration: -1 }, { status: "Progressing" }],
  ["an older generation's success", written("Ready", 1), { status: "Progressing" }],
  ["an older generation's failure", written("Failed", 1), { status: "Progressing" }],
  ["conditions older than the status", { ...written("Ready", 1), observedGeneration: 2 }, { status: "Progressing" }],
  ["Stalled beside Ready", holding("Ready", "Stalled"), { status: "Degraded", message: "Stalled" }],
  ["Reconciling beside Ready", holding("Ready", "Reconciling"), { status: "Progressing" }],
  ["only a ready phase", { observedGeneration: 2, phase: "Ready" }, { status: "Healthy" }],
  ["only a failed phase", { observedGeneration: 2, phase: "Failed" }, { status: "Degraded" }],
])("Argo CD's health check on %s", async (_name, status, expected) => {
  expect(await healthOf(status)).toMatchObject(expected);
});
