import type { V1IPBlock, V1NetworkPolicy, V1NetworkPolicyPeer, V1NetworkPolicyPort } from "@kubernetes/client-node";
import { checkCidr } from "../addresses";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { checkSelector } from "../labels";
import { checkPort, checkPortNumber } from "../values";

/** The client's types rename `from`. */
type Rule = { ports?: V1NetworkPolicyPort[] } & Partial<Record<"from" | "to", V1NetworkPolicyPeer[]>>;

function checkPortRange({ protocol, port, endPort }: V1NetworkPolicyPort, at: Field): void {
  at.to("protocol").oneOf(protocol, ["TCP", "UDP", "SCTP"]);
  if (port !== undefined) checkPort(port, at.to("port"));
  if (endPort === undefined) return;
  const endAt = at.to("endPort");
  if (typeof port !== "number")
    return endAt.invalid(endPort, `may not be specified when \`port\` is ${port === undefined ? "not specified" : "non-numeric"}`);
  if (endPort < port) endAt.invalid(port, "must be greater than or equal to `port`");
  checkPortNumber(endPort, endAt);
}

function checkBlock({ cidr, except }: V1IPBlock, at: Field): void {
  const block = at.to("cidr").needs(cidr) && checkCidr(cidr, at.to("cidr"));
  if (!block) return;
  at.each("except", except, (text, at) => {
    const part = checkCidr(text, at);
    if (part && (part === block || !part.startsWith(block)))
      at.invalid(text, "must be a strict subset of `cidr`", `Must be a smaller range inside ${cidr}.`);
  });
}

function checkPeer({ podSelector, namespaceSelector, ipBlock }: V1NetworkPolicyPeer, at: Field): void {
  checkSelector(podSelector, at.to("podSelector"));
  checkSelector(namespaceSelector, at.to("namespaceSelector"));
  if (ipBlock) checkBlock(ipBlock, at.to("ipBlock"));
  const hasSelector = podSelector ?? namespaceSelector;
  if (!ipBlock && !hasSelector) at.required("must specify a peer", "Give podSelector, namespaceSelector or ipBlock.");
  if (ipBlock && hasSelector) at.forbidden("may not specify both ipBlock and another peer", "Give ipBlock an item of its own.");
}

export const networkPolicy: KindRules<V1NetworkPolicy> = {
  prepare({ spec }) {
    spec.policyTypes ??= spec.egress ? ["Ingress", "Egress"] : ["Ingress"];
    for (const { ports = [] } of [...(spec.ingress ?? []), ...(spec.egress ?? [])]) for (const port of ports) port.protocol ??= "TCP";
  },
  check({ spec }, root) {
    const at = root.to("spec");
    checkSelector(spec.podSelector, at.to("podSelector"));
    for (const [direction, peers] of [
      ["ingress", "from"],
      ["egress", "to"],
    ] as const) {
      at.each<Rule>(direction, spec[direction], (rule, at) => {
        at.each("ports", rule.ports, checkPortRange);
        at.each(peers, rule[peers], checkPeer);
      });
    }
    if (spec.policyTypes!.length > 2) at.to("policyTypes").invalid(spec.policyTypes, "may not specify more than two policyTypes");
    else at.each("policyTypes", spec.policyTypes, (type, at) => at.oneOf(type, ["Ingress", "Egress"]));
  },
};
