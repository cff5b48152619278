import { expect, test } from "vitest";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import type { Pod } from "@/lib/model/native";
import { childrenOf } from "@/lib/workload/children";
import type { Microservice } from "@/lib/workload/kinds";
import { quotaProblems, type ResourceQuota } from "@/lib/workload/quotas";
import { microservice } from "../operator/support";

const childrenFor = (spec: object) => childrenOf(microservice("web", spec) as Microservice, parseOperatorSettings(""));
const podsOf = (spec: object, count: number, status = "True") =>
  Array(count).fill({ ...(childrenFor(spec)[0].spec!.template as object), status: { conditions: [{ type: "Ready", status }] } }) as Pod[];

function problems(spec: object, hard: object, used: object, pods: Pod[] = [], more = {}, taken = new Map()) {
  const children = childrenFor(spec);
  const { resources } = podsOf(spec, 1)[0].spec!.containers[0];
  const quota = { metadata: { name: "team" }, spec: { hard, ...more }, status: { used } } as ResourceQuota;
  const demand = { children, existingKinds: pods.length > 0 ? ["Deployment", "Service"] : [], resources: resources as never, pods };
  return quotaProblems([quota], demand, taken).map(({ text, blocks }) => `${blocks ? "blocks" : "warns"}: ${text}`);
}

const [medium, next] = [{ size: "medium" }, { size: "medium", image: "nginx:1.28" }];

test.each<[string, Parameters<typeof problems>, RegExp]>([
  ["room to spare", [medium, { "requests.memory": "2Gi" }, {}], /^$/],
  [
    "too little for the replicas",
    [medium, { memory: "2Gi" }, { memory: "1536Mi" }],
    /^blocks: .* 512Mi of its 2Gi memory, and running 2 replicas takes 1Gi/,
  ],
  ["no room for a later rollout", [medium, { pods: "2" }, {}], /^warns: .* the next rollout, with 1 extra pod, takes 3/],
  ["no room for the surge", [next, { pods: "2" }, { pods: "2" }, podsOf(medium, 2)], /^blocks: .* a new pod beside the old ones takes 3/],
  ["just room for the surge", [next, { pods: "3" }, { pods: "2" }, podsOf(medium, 2)], /^$/],
  [
    "a failed rollout's pod, which makes way",
    [{ ...medium, image: "nginx:1.29" }, { pods: "3" }, { pods: "3" }, [...podsOf(next, 1, "False"), ...podsOf(medium, 2)]],
    /^$/,
  ],
  [
    "a rollback to pods that still run",
    [medium, { pods: "2" }, { pods: "3" }, [...podsOf(medium, 2), ...podsOf(next, 1, "False")]],
    /^warns/,
  ],
  ["an autoscaler's ceiling", [{ size: "large" }, { cpu: "3" }, {}], /^warns: .* scaling to 10 replicas takes 5/],
  ["a limit that the pods do not set", [medium, { "limits.cpu": "9" }, {}], /^blocks: .* do not set limits.cpu/],
  ["no Service left", [medium, { services: "1" }, { services: "1" }], /^blocks: .* none left/],
  ["a scope that is not the pods'", [medium, { pods: "0" }, {}, [], { scopes: ["Terminating"] }], /^$/],
])("a quota with %s", (_name, given, expected) => {
  expect(problems(...given).join("\n")).toMatch(expected);
});

test("the items of a batch share the room", () => {
  const taken = new Map();
  const blocked = [1, 2].map(() => problems(medium, { pods: "3" }, {}, [], {}, taken).join().startsWith("blocks"));
  expect(blocked).toEqual([false, true]);
});
