import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderCheckout } from "@/lib/render/checkout";
import { gitops, overlays, patchOf, plain, ref, service, yaml } from "@/test/support/gitops";
import { scratch } from "@/test/support/scratch";

const onDisk = (files: object) => scratch(files as Record<string, string>);

test("the files on disk are rendered, of any kind, with what was read for each", async () => {
  const settings = { namePrefix: "prod-", patches: [{ path: "pin.yaml" }], configMapGenerator: [{ name: "flags", literals: ["a=b"] }] };
  const directory = onDisk(
    overlays(settings, {
      "overlays/prod/pin.yaml": yaml(patchOf("api", { port: 1 })),
      "overlays/prod/unread.yaml": yaml(service("unread")),
    }),
  );
  const { documents, filesRead, failures } = await renderCheckout(directory);
  expect(documents.filter(({ environment }) => environment === "prod")).toMatchObject([
    { resource: { kind: "ConfigMap" }, file: "overlays/prod/kustomization.yaml" },
    {
      resource: { spec: { port: 1 } },
      file: "base/api.yaml",
      unit: { files: expect.arrayContaining(["overlays/prod/pin.yaml"]) },
    },
    { file: "base/web.yaml" },
  ]);
  expect([filesRead.has("overlays/prod/unread.yaml"), failures]).toEqual([false, []]);
});

test("identities declared twice and roots that fail are listed, and no link is followed out", async () => {
  const directory = onDisk(plain({ "prod/again.yaml": yaml(service()) }));
  symlinkSync(join(scratch({ "web.yaml": yaml(service("web")) }), "web.yaml"), join(directory, "dev/web.yaml"));
  const { duplicates, failures, documents } = await renderCheckout(directory);
  expect(duplicates).toEqual([{ environment: "prod", ref: ref(), files: ["prod/again.yaml", "prod/api.yaml"] }]);
  expect(failures).toMatchObject([{ environment: "dev", root: "dev", message: expect.stringContaining("leaves the repository") }]);
  expect(documents).toHaveLength(3);
});

test("a ref is rendered from its commit", async () => {
  const { repository, commit } = await gitops(plain());
  await commit({ "prod/api.yaml": null });
  expect((await renderCheckout(repository.gitDir, { ref: "main~1" })).documents).toHaveLength(2);
  await expect(renderCheckout(repository.gitDir, { ref: "nothing" })).rejects.toThrow('"nothing" is not a commit');
});
