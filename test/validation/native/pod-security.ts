// Asks a real API server to create generated pods in namespaces with Pod Security labels, and compares the controls that it names.
import type { Resource } from "@/lib/model/resource";
import { compileValidator } from "@/lib/validation/validator";
import { namespace } from "@/test/support/control-plane";
import type { Random } from "../differential/random";
import { collectionOf, type Server } from "./compare";
import { kindOf, mutated } from "./mutate";
import { plainPod, restrictedPod } from "./samples";

const versions = ["latest", "v1.7", "v1.18", "v1.21", "v1.22", "v1.24", "v1.28", "v1.31", "v1.33"];

export const guardedNamespaces = ["baseline", "restricted"].flatMap((level) =>
  versions.map((version) =>
    namespace(`${level}-${version.replace(".", "-")}`, {
      "pod-security.kubernetes.io/enforce": level,
      "pod-security.kubernetes.io/enforce-version": version,
    }),
  ),
);

const judged =
  /^(securityContext|containers|initContainers|volumes|host(Network|PID|IPC|Users|Port|Path|Process)?|os|ports|livenessProbe|lifecycle|tcpSocket|annotations|sysctls|capabilities|se(Linux|ccomp)\w+|appArmorProfile|runAs(User|NonRoot)|privileged|procMount|allowPrivilegeEscalation|windowsOptions)$/;

/** Such as `hostPort` from `… "baseline:latest": hostPort (container "web" uses hostPort 80)`. */
function controlsIn(messages: string[]) {
  const lists = messages.map((message) => message.split(/PodSecurity ".*?": /)[1]!.replace(/"[^"]*"/g, ""));
  return [
    ...new Set(lists.flatMap((list) => list.split(/ \(.*?\)(?:, |$)/)).flatMap((name) => name.replace(/profiles$/, "profile") || [])),
  ].sort();
}

/** Gives the server the Pod, and the validator a Deployment with that template. Pods that are invalid anywhere are left out. */
export async function tryGuardedPods(server: Server, random: Random, count: number) {
  const empty = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } };
  const validate = await compileValidator(kindOf(empty), {
    policies: [],
    bindings: [],
    params: [],
    namespaces: guardedNamespaces,
    webhooks: [],
  });
  const outcomes = [];
  while (outcomes.length < count) {
    const { name } = random.pick(guardedNamespaces).metadata;
    const start = { apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec: random.chance(0.8) ? restrictedPod : plainPod };
    const { metadata, spec } = random.times(1, 3, Number).reduce((pod) => mutated(random, pod, judged), start as Resource);
    const template = { metadata: { labels: { app: "web" }, annotations: metadata?.annotations }, spec };
    const { errors } = validate({
      ...empty,
      metadata: { name: "web", namespace: name },
      spec: { selector: { matchLabels: { app: "web" } }, template },
    });
    if (errors.some(({ reason }) => reason !== "PodSecurity")) continue;
    const pod = { ...start, metadata: { name: "web", ...template.metadata }, spec };
    // On the host's network, the server also makes each port a hostPort. Slipway reports only the cause.
    if (spec?.hostNetwork && JSON.stringify(spec).includes('"containerPort"')) continue;
    const refusals = (await server.dryRun("POST", collectionOf(pod, name), pod)).errors.map(({ message }) => message);
    if (refusals.some((message) => !message.includes("violates PodSecurity"))) continue;
    outcomes.push({
      name,
      pod: JSON.stringify(pod),
      server: controlsIn(refusals),
      slipway: controlsIn(errors.map(({ message }) => message)),
    });
  }
  return outcomes;
}
