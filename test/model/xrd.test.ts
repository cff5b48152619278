import { expect, test } from "vitest";
import { crdsDefinedBy } from "@/lib/model/xrd";
import { compile } from "@/lib/validation";

const spec = { type: "object", required: ["size"], properties: { size: { type: "integer", maximum: 9 } } };
const xrd = (version: string, more = {}) => ({
  apiVersion: `apiextensions.crossplane.io/${version}`,
  kind: "CompositeResourceDefinition",
  metadata: { name: "xqueues.example.com" },
  spec: {
    group: "example.com",
    names: { kind: "XQueue", plural: "xqueues" },
    versions: [{ name: "v1", served: true, referenceable: true, schema: { openAPIV3Schema: { properties: { spec } } } }],
    ...more,
  },
});
const withClaim = xrd("v1", { claimNames: { kind: "Queue", plural: "queues" } });

test.each([
  ["a v1 XRD with a claim", withClaim, ["xqueues.example.com Cluster", "queues.example.com Namespaced"]],
  ["a v2 XRD", xrd("v2"), ["xqueues.example.com Namespaced"]],
  ["a cluster-scoped v2 XRD", xrd("v2", { scope: "Cluster" }), ["xqueues.example.com Cluster"]],
  ["a patch of an XRD", { ...xrd("v2"), spec: { versions: [] } }, []],
])("%s defines its kinds with their scopes", (_what, document, expected) => {
  expect(crdsDefinedBy(document).map(({ metadata, spec }) => `${metadata.name} ${spec.scope}`)).toEqual(expected);
});

const chosen = { compositionRef: { name: "aws" } };

test.each([
  ["a claim", withClaim, { size: 1, ...chosen, writeConnectionSecretToRef: { name: "a" } }, []],
  ["a claim", withClaim, { size: 10 }, ["spec.size"]],
  ["a claim", withClaim, { size: 1, crossplane: chosen }, ["spec.crossplane"]],
  ["a legacy composite", xrd("v1"), { size: 1, writeConnectionSecretToRef: { name: "a" } }, ["spec.writeConnectionSecretToRef.namespace"]],
  ["a v2 composite", xrd("v2"), { size: 1, crossplane: chosen }, []],
  ["a v2 composite", xrd("v2"), { size: 1, ...chosen }, ["spec.compositionRef"]],
])("%s has the XRD's fields and Crossplane's own (%#)", async (_what, document, given, fields) => {
  const crd = crdsDefinedBy(document).at(-1);
  const { errors } = (await compile(crd))({
    apiVersion: "example.com/v1",
    kind: crd.spec.names.kind,
    metadata: { name: "a" },
    spec: given,
  });
  expect(errors.map(({ field }) => field)).toEqual(fields);
});
