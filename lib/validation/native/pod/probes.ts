// Probes and lifecycle hooks, which share their handlers.
import type { V1Container, V1LifecycleHandler, V1Probe } from "@kubernetes/client-node";
import type { Field } from "../field";
import { headerName } from "../text-rules";
import { checkPort } from "../values";

type Handler = V1LifecycleHandler & Pick<V1Probe, "grpc">;

export const probeNames = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
const handlerNames = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"] as const;
const timings = ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] as const;

function checkHandler(handler: Handler, gracePeriod: number, at: Field): void {
  const [first, ...others] = handlerNames.filter((name) => handler[name]);
  if (!first) return at.required("must specify a handler type", "Say what it does, such as with httpGet or exec.");
  for (const other of others)
    at.to(other).forbidden("may not specify more than 1 handler type", `Use either ${first} or ${other}, not both.`);
  const action = at.to(first);
  if (first === "exec") action.to("command").needs(handler.exec!.command);
  else if (first !== "sleep") checkPort(handler[first]!.port, action.to("port"));
  else if (handler.sleep!.seconds < 0 || handler.sleep!.seconds > gracePeriod) {
    const detail = `must be non-negative and less than terminationGracePeriodSeconds (${gracePeriod})`;
    action
      .unnamed("seconds")
      .invalid(handler.sleep!.seconds, detail, `Must be from 0 to terminationGracePeriodSeconds, which is ${gracePeriod}.`);
  }
  if (first !== "httpGet") return;
  action.to("scheme").oneOf(handler.httpGet!.scheme, ["HTTP", "HTTPS"]);
  handler.httpGet!.httpHeaders?.forEach(({ name }, index) => action.to("httpHeaders").unnamed(index, "name").matches(name, headerName));
}

function checkProbe(probe: V1Probe, isReadiness: boolean, at: Field): void {
  checkHandler(probe, 0, at);
  for (const timing of timings) at.to(timing).notNegative(probe[timing]);
  const [grace, graceAt] = [probe.terminationGracePeriodSeconds, at.to("terminationGracePeriodSeconds")];
  if (grace !== undefined && grace <= 0) graceAt.invalid(grace, "must be greater than 0");
  if (isReadiness && grace !== undefined) graceAt.invalid(grace, "must not be set for readinessProbes");
  if (!isReadiness && probe.successThreshold !== 1) at.to("successThreshold").invalid(probe.successThreshold, "must be 1");
}

export function checkProbesAndHooks(container: V1Container, gracePeriod: number, at: Field): void {
  for (const hook of ["postStart", "preStop"] as const) {
    const handler = container.lifecycle?.[hook];
    if (handler) checkHandler(handler, gracePeriod, at.to("lifecycle", hook));
  }
  for (const name of probeNames) if (container[name]) checkProbe(container[name], name === "readinessProbe", at.to(name));
}
