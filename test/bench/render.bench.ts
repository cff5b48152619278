// `render`, `diff` and `plan` on a company's repository, beside building each of its directories once with kustomize.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { git } from "@/lib/git/git";
import { workingTree } from "@/lib/git/working-tree";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { OwnRepository } from "@/lib/render/own-repository";
import { readInputs } from "@/lib/render/render";
import { directorySource } from "@/lib/render/source";
import { createWorkspace } from "@/lib/render/workspace";
import { projectRoot } from "@/test/support/cli";
import { inCheckoutOf } from "@/test/support/clones";
import { report } from "./report";

await inCheckoutOf("hmcts/sds-flux-config", async (cwd) => {
  function timed(args: string[], input = "") {
    const start = performance.now();
    const { stdout, stderr, status } = spawnSync(process.execPath, [join(projectRoot, "dist/cli/main.js"), ...args], {
      cwd,
      input,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (stdout === "") throw new Error(`slipway ${args[0]} exited ${status}: ${stderr}`);
    return { stdout, seconds: (performance.now() - start) / 1000 };
  }
  const commit = async () => {
    await git(cwd, ["add", "--all"]);
    await git(cwd, ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "--quiet", "--message", "Change"]);
  };
  timed(["init", "--force"]);
  await commit();

  const directories = (await git(cwd, ["ls-files"]))
    .split("\n")
    .filter((file) => file.endsWith("/kustomization.yaml"))
    .map(dirname);
  // A directory that leads to a remote base is left out, since building it would measure the network.
  const [workspace, tree] = [createWorkspace(new OwnRepository(cwd), tmpdir(), []), workingTree(cwd)];
  const inputs = await Promise.all(directories.map((directory) => readInputs(workspace, tree, directorySource(directory))));
  const local = directories.filter((_, index) => !inputs[index]!.failure);
  const start = performance.now();
  for (const directory of local)
    spawnSync("kustomize", ["build", "--load-restrictor=LoadRestrictionsNone", directory], { cwd, stdio: "ignore" });
  const baseline = (performance.now() - start) / 1000;
  const beside = (seconds: number) => `${seconds.toFixed(1)} s against ${baseline.toFixed(1)} s for ${local.length} directories`;

  const rendered = timed(["render", "-o", "json"]);
  report("a cold render over the baseline", rendered.seconds / baseline, { atMost: 1 }, beside(rendered.seconds));

  const file = (await git(cwd, ["log", "-1", "--skip=1", "--name-only", "--format="])).split("\n")[0]!;
  writeFileSync(join(cwd, file), readFileSync(join(cwd, file), "utf8").replace(/(image: \S+:)\S+/, "$1next"));
  await commit();
  const diff = timed(["diff", "HEAD~", "HEAD", "-o", "json"]);
  report("times faster, diff of one file", baseline / diff.seconds, { atLeast: 10 }, beside(diff.seconds));

  const items = JSON.parse(diff.stdout).changes.map(({ environment, target, before, after }) => ({
    action: "update",
    environment,
    target,
    patch: mergePatchBetween(after, before),
  }));
  const plan = timed(["plan", "-"], JSON.stringify({ action: "batch", items }));
  report("times faster, plan of that edit", baseline / plan.seconds, { atLeast: 10 }, beside(plan.seconds));
});
