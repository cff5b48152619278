import { expect, test } from "vitest";
import { builtInKind } from "@/lib/config/built-in-kinds";
import { blankResource, formOf, namePath } from "@/lib/fields/form";
import { withValue } from "@/lib/fields/values";
import { withNameFollowed } from "@/lib/fields/workload-name";
import { valueAt, type JsonObject } from "@/lib/model/resource";

const form = formOf(builtInKind({ group: "apps", kind: "Deployment" })!, "v1");
const renamed = (resource: JsonObject, name: string) =>
  withNameFollowed(form, withValue(form.root, resource, namePath, name), valueAt(resource, namePath));

test("a new Deployment's selector, pod labels and container follow its name as it is typed", () => {
  const labels = { "app.kubernetes.io/name": "api-v2" };
  expect(["a", "api.", "api.v2"].reduce(renamed, withNameFollowed(form, blankResource(form))).spec).toEqual({
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "api-v2" }] } },
  });
});

test("a selector and a container's name that someone chose stay", () => {
  const labels = { app: "api" };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [{ name: "main" }] } } };
  expect(renamed({ ...blankResource(form), metadata: { name: "api" }, spec }, "web").spec).toEqual(spec);
});
