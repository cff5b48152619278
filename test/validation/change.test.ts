import { expect, test } from "vitest";
import { kindSchemaOfCrd, kindSchemasOfOpenApi } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import { compile } from "@/lib/validation";
import { compileChangeValidator } from "@/lib/validation/change";
import { admissionRequiring } from "@/test/policy/fixtures";
import { widget, widgetCrd } from "./widget";

const widgets = kindSchemaOfCrd(
  widgetCrd({
    type: "object",
    properties: {
      size: { type: "integer", maximum: 9, "x-kubernetes-validations": [{ rule: "self >= oldSelf", message: "It cannot shrink." }] },
      protected: { type: "boolean", default: true },
    },
  }),
);
const sized = (size: number, rest = {}) => widget({ size, ...rest }) as Resource;

test("a creation and an update are checked against the schema", async () => {
  const validate = await compileChangeValidator(widgets);
  expect(validate(undefined, sized(3))).toMatchObject({ errors: [], object: { spec: { size: 3, protected: true } } });
  expect(validate(undefined, sized(10)).errors).toMatchObject([{ field: "spec.size" }]);
  expect(validate(sized(3), sized(2)).errors).toMatchObject([{ plain: "It cannot shrink." }]);
});

test("an untouched value that the schema now forbids gets one note, which the public verdict does not have", async () => {
  const crd = widgetCrd({
    type: "object",
    properties: {
      size: { type: "integer", maximum: 9 },
      ruled: { type: "integer", "x-kubernetes-validations": [{ rule: "self < 5", message: "Keep it small." }] },
      fresh: { type: "boolean", "x-kubernetes-validations": [{ rule: "oldSelf.hasValue() || self", optionalOldSelf: true }] },
      other: { type: "string" },
    },
  });
  const before = sized(10, { ruled: 7, fresh: false });
  const after = sized(10, { ruled: 7, fresh: false, other: "new" });
  const validate = await compileChangeValidator(kindSchemaOfCrd(crd));
  expect(validate(before, after)).toMatchObject({
    errors: [],
    warnings: [
      { field: "spec.ruled", plain: expect.stringMatching(/^This may stay as it is.* Keep it small\.$/) },
      { field: "spec.size", plain: expect.stringMatching(/^This may stay as it is.* Must be 9 or less\.$/) },
    ],
  });
  expect(validate(before, sized(11))).toMatchObject({ errors: [{ field: "spec.size" }], warnings: [] });
  expect(validate(before, sized(9)).warnings).toEqual([]);
  expect((await compile(crd))(after, before).warnings).toMatchObject([{ field: "spec.ruled", plain: "Keep it small." }]);
});

test("a resource that the schema refuses can still be deleted", async () => {
  expect((await compileChangeValidator(widgets))(sized(10), undefined).errors).toEqual([]);
});

test("a policy can forbid a deletion, and sees the defaults of the stored object", async () => {
  const validate = await compileChangeValidator(widgets, admissionRequiring("request.operation != 'DELETE' || !oldObject.spec.protected"));
  expect(validate(sized(3), undefined).errors).toMatchObject([{ message: expect.stringContaining("failed expression") }]);
  expect(validate(sized(3, { protected: false }), undefined).errors).toEqual([]);
  expect(validate(sized(3), sized(4)).errors).toEqual([]);
});

const [gauges] = kindSchemasOfOpenApi(
  {
    "meta.ObjectMeta": { type: "object" },
    Gauge: {
      type: "object",
      properties: { apiVersion: {}, kind: {}, metadata: { $ref: "#/meta.ObjectMeta" }, level: { type: "integer" } },
      "x-kubernetes-group-version-kind": [{ group: "", version: "v1", kind: "Gauge" }],
      "x-slipway-resource": { plural: "gauges", namespaced: true },
    },
  },
  "v1",
);
const gauge = (level?: unknown) => ({ apiVersion: "v1", kind: "Gauge", metadata: { name: "fuel" }, level });

test("a kind from the cluster's OpenAPI goes through the same steps", async () => {
  const validate = await compileChangeValidator(gauges!, admissionRequiring("(object == null ? oldObject : object).level > 0"));
  expect(validate(undefined, gauge(1)).errors).toEqual([]);
  expect(validate(undefined, gauge("full")).errors).toMatchObject([{ field: "level", reason: "BadRequest" }]);
  expect(validate(gauge(1), gauge(0)).errors).toMatchObject([{ reason: "Invalid" }]);
  expect(validate(gauge(0), undefined).errors).toMatchObject([{ reason: "Invalid" }]);
});

test.each(["object.level > 0", "variables.level > 0"])("%s is unchecked where the API server may fill the field in", async (expression) => {
  const admission = admissionRequiring(expression, { variables: [{ name: "level", expression: "object.level" }] });
  const verdict = (await compileChangeValidator(gauges!, admission))(undefined, gauge());
  expect(verdict).toMatchObject({ errors: [], unchecked: [{ field: "level", why: expect.stringContaining("may fill in") }] });
});
