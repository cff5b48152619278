// What the controls of the Pod Security Standards are written with.
import type { V1Container, V1PodSecurityContext, V1PodSpec, V1PodTemplateSpec, V1SecurityContext } from "@kubernetes/client-node";
import type { Path } from "@/lib/model/resource";

/** The pod, or one of its containers. Paths start at the pod template. */
export interface Holder {
  /** How the API server names it: `pod`, or `container "web"`. */
  subject: string;
  context: V1SecurityContext & V1PodSecurityContext;
  path: Path;
}

export interface PodFacts {
  annotations: Record<string, string>;
  spec: Partial<V1PodSpec>;
  pod: Holder;
  containers: (Holder & { container: V1Container })[];
  /** The minor version of Kubernetes whose standard applies. */
  minor: number;
}

export interface Breach {
  /** The API server's name for the control. */
  control: string;
  detail: string;
  path: Path;
  mend: string;
}

export type Control = (facts: PodFacts) => Iterable<Breach>;

export function factsOf({ metadata, spec: given }: V1PodTemplateSpec, minor: number): PodFacts {
  const spec: PodFacts["spec"] = given ?? {};
  const containers = (["initContainers", "containers", "ephemeralContainers"] as const).flatMap((list) =>
    (spec[list] ?? []).map((container, index) => ({
      container: container ?? {},
      subject: `container "${container?.name}"`,
      context: container?.securityContext ?? {},
      path: ["spec", list, index],
    })),
  );
  return {
    annotations: metadata?.annotations ?? {},
    spec,
    pod: { subject: "pod", context: spec.securityContext ?? {}, path: ["spec"] },
    containers,
    minor,
  };
}

/** A breach at a field of a security context. `demand` goes on from the subject, as in "must not set …". */
export function inContext({ subject, path }: Holder, steps: Path, control: string, demand: string, mend: string): Breach {
  return { control, detail: `${subject} ${demand}`, path: [...path, "securityContext", ...steps], mend };
}

export function* addedCapabilities({ containers }: PodFacts, allowed: string[], control: string, mend: string): Iterable<Breach> {
  for (const holder of containers) {
    for (const [index, name] of (holder.context.capabilities?.add ?? []).entries()) {
      const demand = `must not include "${name}" in securityContext.capabilities.add`;
      if (!allowed.includes(name)) yield inContext(holder, ["capabilities", "add", index], control, demand, mend);
    }
  }
}

export function* unconfinedSeccomp({ pod, containers }: PodFacts): Iterable<Breach> {
  for (const holder of [pod, ...containers]) {
    const type = holder.context.seccompProfile?.type;
    if (type === undefined || type === "RuntimeDefault" || type === "Localhost") continue;
    const demand = `must not set securityContext.seccompProfile.type to "${type}"`;
    yield inContext(holder, ["seccompProfile", "type"], "seccompProfile", demand, 'Use "RuntimeDefault" or "Localhost".');
  }
}
