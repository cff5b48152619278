// A workload needs a selector, pod labels that match it and a container's name, which for most people only repeat its own name.
import { deepEqual } from "fast-equals";
import { isWorkload } from "@/lib/model/helm-values";
import { isJsonObject, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import { namePath, type Form } from "./form";
import { withValue } from "./values";

const nameLabel = "app.kubernetes.io/name";
const selectorPath = ["spec", "selector"];
const podLabelPath = ["spec", "template", "metadata", "labels", nameLabel];
const containerPath = ["spec", "template", "spec", "containers", 0];

/** A workload's name may be longer than a label or a container's name, and may have dots. */
function shortNameOf(name: Json | undefined): string | undefined {
  return (typeof name === "string" && name.replaceAll(".", "-").slice(0, 63).replace(/-+$/, "")) || undefined;
}

/** A new workload with those fields following its name, which was `earlierName`. What someone has set to anything else stays. */
export function withNameFollowed({ root, ...kind }: Form, resource: JsonObject, earlierName?: Json): JsonObject {
  if (!isWorkload(kind) || root.open) return resource;
  const [earlier, name] = [earlierName, valueAt(resource, namePath)].map(shortNameOf);
  const [selector, podLabel, container] = [selectorPath, podLabelPath, containerPath].map((path) => valueAt(resource, path));
  let followed = container === undefined ? withValue(root, resource, containerPath, {}) : resource;
  const containerName = valueAt(container, ["name"]);
  if ((container === undefined || isJsonObject(container)) && (!containerName || containerName === earlier))
    followed = withValue(root, followed, [...containerPath, "name"], name);
  const isOurs = [undefined, {}, { matchLabels: { [nameLabel]: earlier } }].some((own) => deepEqual(selector, own));
  if (!isOurs || (podLabel !== undefined && podLabel !== earlier)) return followed;
  return [[...selectorPath, "matchLabels", nameLabel], podLabelPath].reduce((all, path) => withValue(root, all, path, name), followed);
}
