import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import type { Resource } from "@/lib/model/resource";
import { microserviceCrd, startControlPlane } from "@/test/support/control-plane";
import { connectForDryRuns } from "@/test/validation/server-verdict";
import { namespaces, nothing, service, tagged, verdictOf } from "./fixtures";

test("the example policy allows trusted registries, and in production only digests, here as in the API server", async ({
  onTestFinished,
}) => {
  const documents = parseAllDocuments(readFileSync(packageFile("crd/policies/images.yaml"), "utf8")).map(
    (document) => document.toJS() as Resource,
  );
  const ofKind = (kind: string) => documents.filter((document) => document.kind === kind);
  const admission = { ...nothing, policies: ofKind("ValidatingAdmissionPolicy"), bindings: ofKind("ValidatingAdmissionPolicyBinding") };
  const plane = await startControlPlane();
  const server = connectForDryRuns(plane);
  onTestFinished(() => (server.close(), plane.stop()));
  await plane.apply(microserviceCrd, ...namespaces, ...documents);

  const cases: [Resource, string[]][] = [
    [service(tagged, "todo-live"), ["In production, pin the image by its digest (@sha256:…), because a tag can be moved."]],
    [service("registry.example.com.elsewhere.example/web:1"), ["Use an image from a trusted registry: registry.example.com/"]],
    [service(tagged), []],
    [service(`${tagged}@sha256:${"0a".repeat(32)}`, "todo-live"), []],
  ];
  for (const [resource, sentences] of cases) {
    const { errors } = await verdictOf(admission, resource);
    expect(errors).toMatchObject(sentences.map((plain) => ({ path: ["spec", "image"], plain })));
    const path = `/apis/${resource.apiVersion}/namespaces/${resource.metadata.namespace}/microservices`;
    await expect.poll(async () => (await server.dryRun("POST", path, resource)).errors).toEqual(errors.map(({ message }) => ({ message })));
  }
});
