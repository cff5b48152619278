// Traces a field of a child back to whoever decided it, so that a problem goes to someone who can mend it.
import { valueAt, ownerLabel, type Path } from "@/lib/model/resource";
import type { Child, Microservice } from "./kinds";
import { isRoute } from "./route";

export interface Responsibility {
  /** The field of the service that the problem follows from. It is empty if there is none. */
  path: Path;
  /** `either` is a size, which the owner chooses and the platform defines. `unclear` is a problem that names no single field. */
  party: "owner" | "platform" | "either" | "unclear";
}

const ofOwner = (...path: Path): Responsibility => ({ path: ["spec", ...path], party: "owner" });
const ofPlatform: Responsibility = { path: [], party: "platform" };
const unclear: Responsibility = { path: [], party: "unclear" };

export function responsibilityForSize({ spec }: Microservice): Responsibility {
  return spec!.size ? { path: ["spec", "size"], party: "either" } : ofPlatform;
}

function ofContainer(service: Microservice, container: unknown, [field, index]: Path): Responsibility {
  const { env = {}, secretEnv = {}, healthPath } = service.spec!;
  if (field === "image") return ofOwner("image");
  if (field === "ports") return ofOwner("port");
  if (field === "resources") return responsibilityForSize(service);
  if (field === "readinessProbe") return healthPath && index === "httpGet" ? ofOwner("healthPath") : unclear;
  if (field === undefined || (field === "env" && index === undefined)) return unclear;
  const name = field === "env" ? String(valueAt(container, ["env", index!, "name"]) ?? "") : undefined;
  if (name !== undefined && Object.hasOwn(secretEnv, name)) return ofOwner("secretEnv", name);
  return name !== undefined && Object.hasOwn(env, name) ? ofOwner("env", name) : ofPlatform;
}

/** `child` may also be one of the Deployment's pods. `message` is what was said of the field. */
export function responsibilityFor(service: Microservice, child: Child, path: Path, message: string): Responsibility {
  if (message.includes(ownerLabel) && child.kind !== "Pod") return { path: ["metadata", "labels", ownerLabel], party: "owner" };
  if (path.join() === "metadata,name") return { path, party: "owner" };
  if (path.length === 0 || ["spec", "template", "containers", "rules"].includes(String(path.at(-1)))) return unclear;
  const at = path.indexOf("containers");
  if (at >= 0) return ofContainer(service, valueAt(child, path.slice(0, at + 2)), path.slice(at + 2));
  if (isRoute(child) && path.some((step) => /^host(s|names)?$/.test(String(step)))) return ofOwner("host");
  if (child.kind === "Service" && path.at(-1) === "port") return ofOwner("port");
  return child.kind === "HorizontalPodAutoscaler" || path.join() === "spec,replicas" ? responsibilityForSize(service) : ofPlatform;
}

export const whoCanMend: Record<Responsibility["party"], string> = {
  owner: "The service's owner can mend this.",
  platform: "Only the platform team can mend this, in the operator's settings or the namespace.",
  either: "The owner can choose another size, or the platform team can change the size or the namespace's rules.",
  unclear: "The owner can mend this if it is about one of the service's own fields, and otherwise the platform team.",
};
