import { expect, test } from "vitest";
import { builtInIndex, builtInKind } from "@/lib/config/built-in-kinds";

test("every definition that a built-in kind refers to is shipped", () => {
  for (const names of builtInIndex().kinds) {
    const empty = Object.entries(builtInKind(names)!.openApi.definitions).filter(([, schema]) => Object.keys(schema).length === 0);
    expect(empty.filter(([name]) => !name.endsWith(".JSON") && !name.includes("JSONSchemaPropsOr"))).toEqual([]);
  }
});

test("a kind comes in its newest version, with the keys by which its lists merge", () => {
  expect(builtInKind({ group: "autoscaling", kind: "HorizontalPodAutoscaler" })).toMatchObject({ version: "v2", namespaced: true });
  const { definitions } = builtInKind({ group: "apps", kind: "Deployment" })!.openApi;
  expect(definitions["io.k8s.api.core.v1.Container"]!.properties!.ports).toMatchObject({
    "x-kubernetes-patch-merge-key": "containerPort",
    "x-kubernetes-list-map-keys": ["containerPort", "protocol"],
  });
});

test("descriptions are read only when help is asked for", () => {
  const helpFor = (help: boolean) =>
    builtInKind({ group: "", kind: "Service" }, { help })!.openApi.definitions["io.k8s.api.core.v1.ServicePort"]!.properties!.port!
      .description;
  expect([helpFor(false), helpFor(true)]).toEqual([undefined, expect.stringContaining("port")]);
});
