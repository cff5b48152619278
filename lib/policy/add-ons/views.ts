// Each way in which the policies come to see one request, and what their answers then mean for it.
import { deepEqual } from "fast-equals";
import { valueAt, type Path, type Resource } from "@/lib/model/resource";
import type { RequestAttributes } from "../request";
import type { Subject } from "./contract";
import { podRequestOf, serviceDeploymentOf, serviceImagePath, templatePathOf } from "./workloads";

export interface View {
  subject: Subject;
  /** `written` is the resource before the API server's defaults, and `service` is what the operator makes of a Microservice. */
  of: "resource" | "written" | "pods" | "service";
  /** Turns a path in the subject into one in the resource. */
  pathOf(path: Path): Path;
  /** The update leaves this part as it was. */
  isUnchanged?: boolean;
}

export function viewsOf(request: RequestAttributes, namespace: Resource | undefined, written?: RequestAttributes): View[] {
  const keeps = (path: Path): boolean => deepEqual(valueAt(request.resource, path), valueAt(request.previous, path));
  const views: View[] = [{ subject: { request, namespace }, of: "resource", pathOf: (path) => path }];

  const deployment = serviceDeploymentOf(request);
  const pod = podRequestOf(deployment ?? request);
  if (deployment && pod) {
    const subjects = [{ request: deployment }, { request: pod, workload: deployment }];
    const shared = { of: "service", pathOf: () => serviceImagePath, isUnchanged: keeps(serviceImagePath) } as const;
    views.push(...subjects.map((subject) => ({ ...shared, subject: { ...subject, namespace } })));
  } else if (pod) {
    const template = templatePathOf(request)!;
    const pathOf = (path: Path): Path => [...template, ...path];
    views.push({ subject: { request: pod, namespace, workload: request }, of: "pods", pathOf, isUnchanged: keeps(template) });
  }
  if (written && !deepEqual(written.resource, request.resource))
    views.push({ subject: { request: written, namespace }, of: "written", pathOf: (path) => path });
  return views;
}
