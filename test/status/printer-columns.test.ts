import { expect, test } from "vitest";
import { columnReader } from "@/lib/status/printer-columns";

const object = {
  metadata: { labels: { "example.com/tier": "gold" } },
  spec: {
    replicas: 0,
    paused: false,
    hosts: ["a", "b"],
    ports: [
      { port: 80, name: "http" },
      { port: 443, name: "https" },
    ],
  },
  status: {
    conditions: [
      { type: "Issuing", status: "False" },
      { type: "Ready", status: "True" },
    ],
  },
};
const read = (...additionalPrinterColumns) => columnReader({ additionalPrinterColumns })(object);

test.each([
  [".spec.replicas", "0"],
  [".spec.paused", "false"],
  [".spec.hosts", '["a","b"]'],
  [".spec.hosts[-1]", "b"],
  [".spec.ports[*].name", "http"],
  [".spec.ports[?(@.port==443)].name", "https"],
  ['.status.conditions[?(@.type=="Ready")].status', "True"],
  [".status.conditions[?(@.type == 'Ready')].status", "True"],
  ['.status.conditions[?(@.type!="Ready")].type', "Issuing"],
  [".metadata.labels.example\\.com/tier", "gold"],
  [".metadata.labels['example.com/tier']", "gold"],
  [".spec.absent.deeper", ""],
  [".spec.constructor", ""],
  [".spec.hosts[0:1", ""],
])("the column %s shows %s", (jsonPath, value) => {
  expect(read({ name: "Column", jsonPath })).toEqual([{ name: "Column", value }]);
});

test("wide columns and the age are left out", () => {
  expect(read({ name: "Age", jsonPath: ".metadata.creationTimestamp" }, { name: "Wide", priority: 1, jsonPath: ".spec.replicas" })).toEqual(
    [],
  );
});
