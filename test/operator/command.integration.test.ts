import { join } from "node:path";
import { expect, test } from "vitest";
import { slipway } from "@/test/support/cli";
import { scratch } from "@/test/support/scratch";

test.each([
  [{ SLIPWAY_OPERATOR_SETTINGS: "absent.yaml" }, "absent.yaml"],
  [{ SLIPWAY_OPERATOR_LEASE: "lease" }, "NAMESPACE/NAME"],
  [{}, "has no cluster"],
])("the command exits 2 with %j", async (variables, cause) => {
  const { exitCode, stderr } = await slipway(["operator"], { env: { KUBECONFIG: join(scratch({ empty: "" }), "empty"), ...variables } });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
});
