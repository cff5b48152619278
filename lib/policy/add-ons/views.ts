// Each way in which the policies come to see one request, and what their answers then mean for it.
import { deepEqual } from "fast-equals";
import { valueAt, type Path, type Resource } from "@/lib/model/resource";
import type { RequestAttributes } from "../request";
import type { Subject } from "./contract";
import { podRequestOf, templatePathOf } from "./workloads";

export interface View {
  subject: Subject;
  /** `written` is the resource before the API server's defaults. */
  of: "resource" | "written" | "pods";
  /** Turns a path in the subject into one in the resource. */
  pathOf(path: Path): Path;
  /** The update leaves this part as it was. */
  isUnchanged?: boolean;
}

export function viewsOf(request: RequestAttributes, namespace: Resource | undefined, written?: RequestAttributes): View[] {
  const keeps = (path: Path): boolean => deepEqual(valueAt(request.resource, path), valueAt(request.previous, path));
  const views: View[] = [{ subject: { request, namespace }, of: "resource", pathOf: (path) => path }];

  const pod = podRequestOf(request);
  if (pod) {
    const template = templatePathOf(request)!;
    const pathOf = (path: Path): Path => [...template, ...path];
    views.push({ subject: { request: pod, namespace, workload: request }, of: "pods", pathOf, isUnchanged: keeps(template) });
  }
  if (written && !deepEqual(written.resource, request.resource))
    views.push({ subject: { request: written, namespace }, of: "written", pathOf: (path) => path });
  return views;
}
