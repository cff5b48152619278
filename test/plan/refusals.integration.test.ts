import { describe, expect, test } from "vitest";
import { gitops, image, overlays, patchOf, plain, release, service, update, withImages, yaml } from "@/test/support/gitops";

describe("a refusal names what is in the way:", () => {
  test.each([
    [
      "an images: entry that serves two resources",
      { ...withImages({ name: "registry.test/api", newTag: "1.1" }), "base/web.yaml": yaml(patchOf("web", { image: image("1") })) },
      /kustomization\.yaml would also change Microservice "web"/,
    ],
    [
      "a replacement that copies the value to another resource",
      overlays({
        replacements: [
          { source: { name: "api", fieldPath: "spec.image" }, targets: [{ select: { name: "web" }, fieldPaths: ["spec.image"] }] },
        ],
      }),
      /would also change Microservice "web"/,
    ],
    [
      "an environment that is built on this one",
      overlays({}, { "overlays/dev/kustomization.yaml": yaml({ resources: ["../prod"] }) }),
      /would also change a Microservice in dev/,
    ],
    ["a broken file beside it", plain({ "prod/other.yaml": "a: [\n" }), /prod\/other\.yaml:\d/],
    [
      "a root that does not build",
      overlays({ patches: [{ patch: yaml(patchOf("nobody", { port: 1 })) }] }),
      /overlays\/prod does not build: .*nobody/,
    ],
    [
      "a neighbour that is declared twice",
      plain({ "prod/a.yaml": yaml(service("web")), "prod/b.yaml": yaml(service("web")) }),
      /prod\/a\.yaml and prod\/b\.yaml/,
    ],
    [
      "SOPS in another document of the file",
      plain({ "prod/api.yaml": yaml(service(), { ...service("web"), sops: { mac: "x" } }) }),
      /prod\/api\.yaml is encrypted with SOPS/,
    ],
    [
      "a patch that is encrypted with SOPS",
      overlays({ patches: [{ path: "sealed.yaml" }] }, { "overlays/prod/sealed.yaml": yaml({ ...service(), sops: { mac: "x" } }) }),
      /sealed\.yaml is encrypted/,
    ],
    [
      "a copy of a base's resource in the overlay",
      overlays({ resources: ["copy.yaml", "../../base"] }, { "overlays/prod/copy.yaml": yaml(service()) }),
      /overlays\/prod\/copy\.yaml and base\/api\.yaml/,
    ],
    [
      "a file that is not UTF-8",
      plain({ "prod/api.yaml": Buffer.from(`# é\n${yaml(service())}`, "latin1") }),
      /prod\/api\.yaml is not UTF-8/,
    ],
  ])("%s", async (_what, files, text) => {
    expect(await (await gitops(files)).refusal(release())).toMatchObject({ code: "refused", text: expect.stringMatching(text) });
  });
});

test("a change to more fields than anyone could review is refused, and a wide one is not", async () => {
  const { refusal, apply } = await gitops(plain({ "prod/api.yaml": yaml(service("api", { labels: { tier: "back" } })) }));
  const labels = (count: number) =>
    update({ metadata: { labels: Object.fromEntries(Array.from({ length: count }, (_, index) => [`key-${index}`, "x"])) } });
  expect((await refusal(labels(1001))).text).toContain("1000 fields");
  expect((await apply(labels(1000))).lines).toHaveLength(1000);
});
