import { expect, test } from "vitest";
import { secretDeclaredBy } from "@/lib/workload/declared-secrets";

const external = { apiVersion: "external-secrets.io/v1", kind: "ExternalSecret" };
const data = [{ secretKey: "password" }];

test.each([
  [
    { ...external, spec: { target: { name: "other" }, data } },
    { name: "other", keys: ["password"], mayHaveMore: false },
  ],
  [
    { ...external, spec: { dataFrom: [{}] } },
    { name: "db", keys: [], mayHaveMore: true },
  ],
  [{ ...external, spec: { data, target: { template: { data: { url: "{{ .password }}" } } } } }, { keys: ["url"] }],
  [
    { apiVersion: "bitnami.com/v1alpha1", kind: "SealedSecret", spec: { encryptedData: { token: "AgB" } } },
    { name: "db", keys: ["token"] },
  ],
  [
    { apiVersion: "v1", kind: "Secret", sops: {}, stringData: { key: "ENC[x]" } },
    { source: "SOPS", keys: ["key"] },
  ],
])("%j declares %j", (resource, expected) => {
  const declared = secretDeclaredBy({ ...resource, metadata: { name: "db" } } as never);
  expect(declared).toMatchObject(expected);
  expect(JSON.stringify(declared)).not.toMatch(/AgB|ENC/);
});
