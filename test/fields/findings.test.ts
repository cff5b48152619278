import { expect, test } from "vitest";
import { findingsOf, keylessEntries } from "@/lib/fields/findings";
import { blankResource, formOf } from "@/lib/fields/form";
import type { CelRule } from "@/lib/model/crd";
import type { JsonObject } from "@/lib/model/resource";
import { compile } from "@/lib/validation";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { microserviceCrd } from "../support/control-plane";
import { crdWith, everyShape, formWith, integer, list, object, string } from "./forms";

async function findingsFor(rules: CelRule[], spec: JsonObject) {
  const properties = { min: integer, max: integer, tls: object({ hosts: list({ ...string, minLength: 1 }) }) };
  const crd = crdWith(object(properties, { required: ["min"], "x-kubernetes-validations": rules }));
  const form = formOf(kindSchemaOfCrd(crd), "v1");
  const resource = { ...blankResource(form), metadata: { name: "one" }, spec };
  return findingsOf(form, resource, (await compile(crd))(resource).errors);
}

test.each([
  ["the field that its message names first", { rule: "self.min <= self.max", message: "max must be at least min" }, "spec.max"],
  ["the first field that it reads, where the message names none", { rule: "self.min <= self.max", message: "out of order" }, "spec.min"],
  ["a nested field, past its guards and methods", { rule: "has(self.tls) && self.tls.hosts.size() > 1" }, "spec.tls.hosts"],
  ["its fieldPath, where it has one", { rule: "self.min <= self.max", message: "min is too large", fieldPath: ".max" }, "spec.max"],
  ["the field of a computed message", { rule: "self.max > 5", messageExpression: "'too low: ' + string(self.max)" }, "spec.max"],
])("a rule's error appears at %s", async (_where, rule, path) => {
  const findings = await findingsFor([rule], { min: 2, max: 1, tls: { hosts: ["a"] } });
  expect(findings.map((finding) => finding.path.join("."))).toEqual([path]);
});

test("a missing value and a new row are marked as unfilled, a wrong value is not, and skipped rules are not reported", async () => {
  const findings = await findingsFor([{ rule: "true" }], { max: "many", tls: { hosts: [""] } });
  expect(Object.fromEntries(findings.map(({ path, unfilled }) => [path.join("."), unfilled]))).toEqual({
    "spec.min": true,
    "spec.max": false,
    "spec.tls.hosts.0": true,
  });
});

test("a bad name gets the CRD's own rule, and not also the looser one for all names", async () => {
  const form = formOf(kindSchemaOfCrd(microserviceCrd), "v1alpha1");
  const resource = { ...blankResource(form), metadata: { name: "Orders" }, spec: { image: "nginx", port: 80 } };
  const { errors } = (await compile(microserviceCrd))(resource);
  expect(errors).toHaveLength(2);
  expect(findingsOf(form, resource, errors).map(({ text }) => text)).toEqual([expect.stringContaining("start with a letter")]);
});

test("a map's row needs a key, though free-form YAML may have an empty one", () => {
  const findings = keylessEntries(formWith(everyShape).root, { spec: { selector: { "": "x", a: "" }, values: { "": 1 } } });
  expect(findings.map(({ path }) => path)).toEqual([["spec", "selector", ""]]);
});
