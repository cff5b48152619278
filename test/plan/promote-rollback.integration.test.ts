import { describe, expect, test } from "vitest";
import { at, config, gitops, image, orders, overlays, plain, promote, queue, rollback, service, yaml } from "@/test/support/gitops";

describe("a promotion", () => {
  const queues = {
    "dev/api.yaml": yaml(queue({ size: 9, tags: { "example.io/a": "new", b: "new" } })),
    "prod/api.yaml": yaml(queue({ size: 1, old: true, tags: { b: "old" } })),
  };

  test("of another kind copies its whole spec", async () => {
    expect((await (await gitops(plain(queues))).apply(promote(orders))).after!.spec).toEqual({
      size: 9,
      tags: { "example.io/a": "new", b: "new" },
    });
  });

  test("copies only the fields that its kind names", async () => {
    const kinds = [{ crd: "queues.test.example.io", promote: ["spec.tags.example.io/a", "spec.old"] }];
    const { apply } = await gitops(plain({ ...queues, "slipway.yaml": config({ dev: "dev", prod: "prod" }, { kinds }) }));
    expect((await apply(promote(orders))).after!.spec).toEqual({ size: 1, tags: { "example.io/a": "new", b: "old" } });
  });

  test("with no counterpart says so, for the portal to offer a create", async () => {
    const { refusal } = await gitops(plain({ "prod/api.yaml": yaml(service("web")) }));
    expect(await refusal(promote())).toMatchObject({ code: "not-found", extensions: { noCounterpart: true } });
  });

  test("does not take a namesake of another kind for the counterpart", async () => {
    const { apply, refusal, commit } = await gitops(plain({ "prod/queue.yaml": yaml(queue({ size: 1 }, "api")) }));
    expect(Object.keys((await apply(promote())).files)).toEqual(["prod/api.yaml"]);
    await commit({ "prod/api.yaml": null });
    expect(await refusal(promote())).toMatchObject({ extensions: { noCounterpart: true } });
  });

  test("finds its own team's namesake, and never another's", async () => {
    const of = (...namespaces: string[]) => yaml(...namespaces.map((namespace) => service("api", { namespace, tag: namespace })));
    const { plan, refusal } = await gitops(
      plain({ "dev/api.yaml": of("shop-dev", "todo-dev", "new-dev"), "prod/api.yaml": of("shop-prod", "todo-prod") }),
    );
    expect((await plan(promote(at("api", "todo-dev")))).target.namespace).toBe("todo-prod");
    expect((await refusal(promote(at("api", "new-dev")))).extensions).toEqual({ noCounterpart: true });
  });

  test("follows the service's directory when every service is built on one template", async () => {
    const overlay = (name: string, environment: string) => ({
      [`apps/${name}/${environment}/kustomization.yaml`]: yaml({
        resources: ["../../../base"],
        namePrefix: `${environment}-${name}-`,
        patches: [{ target: { name: "api" }, patch: yaml([{ op: "replace", path: "/spec/image", value: image(environment, name) }]) }],
      }),
    });
    const files = { ...overlay("a", "dev"), ...overlay("a", "prod"), ...overlay("b", "dev"), ...overlay("b", "prod") };
    const { apply } = await gitops(overlays({}, { ...files, "slipway.yaml": config({ dev: "apps/*/dev", prod: "apps/*/prod" }) }));
    expect((await apply(promote(at("dev-b-api")))).after).toMatchObject({
      metadata: { name: "prod-b-api" },
      spec: { image: image("dev", "b") },
    });
  });
});

describe("a rollback", () => {
  test("restores the spec alone, also from before the environment moved", async () => {
    const { repository, commit, apply } = await gitops(plain());
    const good = repository.head();
    await commit({
      "slipway.yaml": config({ prod: "live" }),
      "prod/api.yaml": null,
      "live/all.yaml": yaml(service("api", { tag: "2", labels: { tier: "back" } })),
    });
    expect((await apply(rollback(good.slice(0, 10)))).after).toEqual(service("api", { labels: { tier: "back" } }));
  });

  test("goes only to a commit in the history of the base", async () => {
    const { repository, refusal } = await gitops(plain());
    const unreviewed = await repository.commit({ "prod/api.yaml": yaml(service("api", { tag: "unreviewed" })) }, "Try", "side");
    for (const to of [unreviewed, "side", "nothing", "--all", "HEAD~5"])
      expect(await refusal(rollback(to))).toMatchObject({ code: "invalid", field: "to" });
  });
});

test("a namesake whose namespace is not text stops neither the index nor a promotion", async () => {
  const { apply } = await gitops(plain({ "dev/yearly.yaml": yaml(service("api", { namespace: 2024 })) }));
  expect((await apply(promote())).after!.spec!.image).toBe(image("3.0.0"));
});
