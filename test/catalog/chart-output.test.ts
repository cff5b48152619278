import { expect, test } from "vitest";
import { checkChartOutputs } from "@/lib/catalog/chart-output";
import { builtInKind } from "@/lib/config/built-in-kinds";
import { refOf, type Resource } from "@/lib/model/resource";
import { gatherAdmission } from "@/lib/policy/gather";

const service = (port: number, type: string): Resource => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web", namespace: "shop" },
  spec: { type, ports: [{ port }] },
});
const check = (before: Resource, after: Resource) =>
  checkChartOutputs([{ environment: "prod", before, after }], {
    schemaOf: (resource) => builtInKind(refOf(resource))!,
    admissionOf: () => gatherAdmission({ documents: [] }),
  });

test("values are refused for an error that they put into the chart's output", async () => {
  expect(await check(service(80, "ClusterIP"), service(81, "ClusterIP"))).toEqual([]);
  await expect(check(service(80, "ClusterIP"), service(70_000, "ClusterIP"))).rejects.toThrow(/the chart's Service web in prod.*port/);
});

test("an error that the output already had is only a warning", async () => {
  expect(await check(service(80, "Nearby"), service(81, "Nearby"))).toEqual([
    expect.stringMatching(/with or without this change: spec\.type/),
  ]);
});
