import { expect, test } from "vitest";
import { withRequest } from "@/components/changes/draft-items";
import { lagOf } from "@/components/dashboard/promotion";
import { matchingNamespace } from "@/lib/fields/other-environments";

test.each([
  ["1.9.0", "1.10.0", "behind"],
  ["v2.0.1", "v2.0.0-rc1", "ahead"],
  ["41", "42", "behind"],
  ["1.4.0-rc1", "1.4.0", "differs"],
  ["1234567", "9abcdef", "differs"],
  ["1234567", "2345678", "differs"],
  ["1.4", "1.4", undefined],
  [undefined, "1.4", undefined],
])("%s after %s: %s", (version, earlier, lag) => {
  expect(lagOf(version, earlier)).toBe(lag);
});

test.each([
  ["todo-dev", ["billing-prod", "todo-prod"], false, "todo-prod"],
  ["todo", ["billing", "todo"], false, "todo"],
  ["todo-dev", ["live"], false, "live"],
  ["todo-dev", ["billing-prod", "live"], false, undefined],
  ["todo-dev", ["default"], true, "todo-prod"],
])("the namespace that matches %s among %j", (own, names, allowsOtherNamespaces, expected) => {
  expect(matchingNamespace(own, "dev", { name: "prod", namespaces: names.map((name) => ({ name })), allowsOtherNamespaces })).toBe(
    expected,
  );
});

test("a second edit of a resource joins the first in a draft change, and keeps what that removes", () => {
  const edit = (environment, spec, baseCommit) => ({
    action: "update",
    environment,
    target: { kind: "A", name: "a" },
    patch: { spec },
    baseCommit,
  });
  const edits = [edit("dev", { old: null, port: 1 }, "first"), edit("prod", { port: 3 }, "first"), edit("dev", { port: 2 }, "later")];
  expect(edits.reduce(withRequest, [])).toEqual([edit("dev", { old: null, port: 2 }, "first"), edits[1]]);
});
