import { expect, test } from "vitest";
import { builtInIndex, builtInKind } from "@/lib/config/built-in-kinds";
import { hintsFor } from "@/lib/config/kind-hints";
import { fieldAt, fieldsIn } from "@/lib/fields/field";
import { blankResource, formOf } from "@/lib/fields/form";
import { pathsOfHint } from "@/lib/model/hint-paths";

function formFor(group: string, kind: string) {
  const schema = builtInKind({ group, kind }, { help: kind === "Deployment" });
  return formOf(schema, schema.version, hintsFor([], schema));
}

test("a workload's form starts with its replicas, and with each container's image, variables and resources", () => {
  const form = formFor("apps", "Deployment");
  expect(form.lifted.map(({ field }) => field.label)).toEqual(["Replicas", "Containers"]);
  const container = fieldsIn(form.lifted[1].field);
  expect(container.slice(0, 4).map(({ label, shape }) => `${label} ${shape}`)).toEqual([
    "Name text",
    "Image image",
    "Variables list",
    "Resources group",
  ]);
  expect(container[2].schema.description).toBe("List of environment variables to set in the container.");
  expect(form.lifted[1].field).toMatchObject({ schema: { description: expect.stringMatching(/^What runs/) }, item: { noun: "container" } });
  expect(fieldAt(container[3], ["limits", "cpu"]).shape).toBe("text");
  expect(fieldsIn(fieldAt(form.root, ["spec", "template", "metadata"])).map(({ key }) => key)).not.toContain("managedFields");
});

test("every built-in kind has a form, even one whose schema contains itself", () => {
  for (const { group, kind } of builtInIndex().kinds) expect(fieldAt(formFor(group, kind).root, ["status"])).toBeUndefined();
  expect(blankResource(formFor("", "ConfigMap"))).toEqual({ apiVersion: "v1", kind: "ConfigMap", metadata: {} });
});

test("a hint names the field in each item of a list, and a key with dots", () => {
  const resource = { containers: [{ image: "a" }, {}], labels: { "example.com/team": "b" } };
  expect(pathsOfHint("containers.image", [resource])).toEqual([
    ["containers", 0, "image"],
    ["containers", 1, "image"],
  ]);
  expect(pathsOfHint("labels.example.com/team", [resource])).toEqual([["labels", "example.com/team"]]);
});
