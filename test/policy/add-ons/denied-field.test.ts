import fc from "fast-check";
import { expect, test } from "vitest";
import { formatPath } from "@/lib/model/resource";
import { deniedField } from "@/lib/policy/add-ons/denied-field";
import { matchesWildcard } from "@/lib/policy/add-ons/wildcard";
import { celCode, constraint, digestRule, kyverno, pod, review, template } from "./fixtures";

const object = {
  kind: "Pod",
  metadata: { name: "web", labels: { "example.com/team": "Red" } },
  spec: {
    hostNetwork: true,
    containers: [
      { name: "app", image: "app:1", resources: { limits: { cpu: "4" } } },
      { name: "proxy", image: "app:1.2" },
    ],
  },
};

test.each([
  ["container <proxy> has the tag of <app:1.2>", "spec.containers[_].image", "spec.containers[1].image"],
  ["app:1 is not pinned.", "spec.containers[_].image", "spec.containers[0].image"],
  ["container <app> cpu limit <4> is too high", "spec.containers[_].resources.limits.cpu", "spec.containers[0].resources.limits.cpu"],
  ["container <proxy> has no resource limits", "spec.containers[_].resources.limits", "spec.containers[1]"],
  ["Pin your images", "spec.containers[_].image", "spec.containers"],
  ["Label example.com/team must be in lower case", "metadata.labels[key]", "metadata.labels[example.com/team]"],
  ["Pod web is not allowed", "metadata.name; spec.hostNetwork\n# Also see containers", "spec.hostNetwork"],
  ["Not today", "false", ""],
])("%j, from a rule that reads %j, is shown at %j", (message, source, field) => {
  expect(formatPath(deniedField(object, message, source))).toBe(field);
});

test("a wildcard matches as its regular expression does", () => {
  const word = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const agrees = (pattern: string, text: string) =>
    matchesWildcard(pattern, text) === new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(text);
  fc.assert(fc.property(word("ab*?"), word("ab"), agrees), { seed: 1, numRuns: 1000 });
});

test("no value in a policy or a resource makes the engines throw", async () => {
  const sound = [
    ...digestRule,
    template("Rule", celCode({ validations: [{ expression: "object.spec.containers.all(c, c.image == '')" }] }), { properties: {} }),
    constraint("Rule", "rule", { match: { namespaces: ["todo"], labelSelector: { matchLabels: {} } }, parameters: {} }),
    kyverno("object.spec.containers.all(c, c.image == '')"),
    pod(),
  ];
  const holders = (value): [object, string][] =>
    typeof value === "object" && value ? Object.keys(value).flatMap((key) => [[value, key], ...holders(value[key])]) : [];
  const survives = async (place: number, value: unknown) => {
    const documents = structuredClone(sound);
    const places = documents.flatMap(holders).filter(([, key]) => key !== "apiVersion" && key !== "kind");
    const [holder, key] = places[place % places.length];
    holder[key] = value;
    await review(documents, documents.at(-1), { lacksDefaults: true }, async (queries) => queries.map(() => ({ messages: ["No"] })));
  };
  await fc.assert(fc.asyncProperty(fc.nat(), fc.jsonValue({ maxDepth: 1 }), survives), { seed: 1, numRuns: 400 });
});
