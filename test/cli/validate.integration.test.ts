import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch, writeFiles } from "../support/scratch";
import { committed, policy, run, service, shipped, validate } from "./fixtures";

const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const narrowedCrd = shipped("microservice.yaml").replace("maximum: 65535", "maximum: 1024");
const database = shipped("examples/todo-db.yaml");

describe("files as they are written", () => {
  test("an error has its location, an excerpt, the fix and the API server's words", async () => {
    const { exitCode, stdout } = await run(scratch({ "a.yaml": service("api", { port: "65536" }), "b.yaml": service("web") }), [
      "validate",
      ".",
    ]);
    expect([exitCode, ...stdout.split("\n")]).toEqual([
      1,
      expect.stringMatching(/^a\.yaml:8:9: error: spec\.port: Must be .*65535/),
      "  8 |   port: 65536",
      "    |         ^^^^^",
      "  Microservice todo/api",
      "  API server: spec.port: Invalid value: 65536: spec.port in body should be less than or equal to 65535",
      "",
      "2 resources: 1 valid, 1 invalid. 1 error.",
      "",
    ]);
  });

  test("common mistakes are named with their line and cause, and other files are left alone", async () => {
    const { lines } = await validate(
      scratch({
        "a.yaml": `\uFEFF${service("a", { port: '"80"' }).replaceAll("\n", "\r\n")}`,
        "b.yaml": service("no"),
        "c.yaml": service("c").replace("port:", "prot:"),
        "d.yaml": service("d").replace("  port", "\tport"),
        "e.yaml": service("e").replace("apiVersion", "apiversion"),
        "f.yaml": service("f").replace("Microservice", "MicroService"),
        "g.yaml": service("g").replace("v1alpha1", "v1"),
        "h.yaml": Buffer.from(`# café\n${service("h")}`, "latin1"),
        "i.yaml": service("i", { port: "0443" }),
        "package.json": '{"name": "x"}',
        "tsconfig.json": '{"a": 1, /* why */ "a": 2}',
        ".github/broken.yaml": "kind: [",
        "chart/Chart.yaml": "apiVersion: v2\nname: chart\n",
        "chart/templates/a.yaml": "kind: {{ .Values.kind }}",
      }),
      [".", "--allow-missing-schemas"],
    );
    expect(lines).toEqual(
      matching(
        /^error a\.yaml:8 .*quotes make "80" text/,
        /^error b\.yaml:4 .*unquoted no as the boolean false/,
        /^error c\.yaml:6 .*required/,
        /^error c\.yaml:8 .*Did you mean "port"/,
        /^error d\.yaml:8 .*tab/,
        /^error e\.yaml:1 .*Did you mean "apiVersion"/,
        /^error f\.yaml:2 .*Did you mean "kind: Microservice"/,
        /^error g\.yaml:1 .*v1alpha1/,
        /^error h\.yaml:1 .*Save it as UTF-8/,
        /^warning i\.yaml:8 .*0443 as 291/,
      ),
    );
  });

  test("UTF-16 with a byte order mark is read, as kubectl reads it", async () => {
    const little = Buffer.from(`\uFEFF${service("a", { port: "0" })}`, "utf16le");
    const { lines } = await validate(scratch({ "a.yaml": little, "b.yaml": Buffer.from(little).swap16() }), ["."]);
    expect(lines).toEqual(matching(/^error a\.yaml:8 .*1 or more/, /^error b\.yaml:8 .*1 or more/));
  });

  test("nothing in a --crds folder is passed over without a word", async () => {
    const cwd = scratch({
      "a.yaml": service("api"),
      "defs/limits.yaml": "apiVersion: v1\nkind: ConfigMap\ndata: [\n",
      "defs/policy.yaml": "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmisionPolicy\nmetadata: {name: a}\n",
      "defs/tsconfig.json": '{"a": 1, /* why */ "a": 2}',
    });
    expect((await validate(cwd, ["a.yaml", "--crds", "defs"])).lines).toEqual(
      matching(/^error defs\/policy\.yaml:2 A policy needs/, /^warning defs\/limits\.yaml:3 This is not used/),
    );
    writeFiles(cwd, { "defs/latin.yaml": Buffer.from("# café\n", "latin1") });
    expect(await run(cwd, ["validate", "a.yaml", "--crds", "defs"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("latin.yaml"),
    });
  });

  test("a folder's files are found whatever the case of their endings", async () => {
    const files = { "A.YAML": service("api", { port: "65536" }), "b.Yml": service("web") };
    expect((await run(scratch(files), ["validate", "."])).stdout).toContain("2 resources: 1 valid, 1 invalid");
  });

  test("a CRD in the input wins over --crds, and standard input is read", async () => {
    const cwd = scratch({ "crds/old.yaml": shipped("microservice.yaml"), "crds/db.yaml": shipped("examples/database-crd.yaml") });
    const { lines, summary } = await validate(cwd, ["-", "--crds", "crds"], {
      input: [service("api"), database, narrowedCrd].join("---\n"),
    });
    expect([lines, summary]).toMatchObject([matching(/^error <stdin>:8 .*1024/), { valid: 2, invalid: 1 }]);
  });

  test("a kind with no schema fails, unless that is allowed, and is never counted as valid", async () => {
    const cwd = scratch({ "db.yaml": database });
    expect(await validate(cwd, ["."])).toMatchObject({ exitCode: 1, lines: matching(/^error .*no schema for Database/) });
    expect(await validate(cwd, [".", "--allow-missing-schemas"])).toMatchObject({ exitCode: 0, summary: { valid: 0, unchecked: 1 } });
  });

  test("policies deny and warn, and a rule about the requester is unchecked", async () => {
    const rules = [policy("microservices", "object.spec.port != 81"), policy("microservices", "object.spec.port != 82", "Warn")];
    const cwd = scratch({
      "a.yaml": service("a", { port: "81" }),
      "b.yaml": service("b", { port: "82" }),
      "rules.yaml": rules.join("---\n"),
    });
    expect((await validate(cwd, ["."])).lines).toEqual(matching(/^error a\.yaml:8 .*against the rule/i, /^warning b\.yaml:8/));
    writeFiles(cwd, { "rules.yaml": policy("microservices", "request.userInfo.username == 'x'") });
    expect(await validate(cwd, ["a.yaml", "--crds", "rules.yaml"])).toMatchObject({ exitCode: 0, lines: matching(/^unchecked a\.yaml/) });
  });

  test("a binding whose parameters are not at hand is unchecked rather than denying", async () => {
    const rule = policy("microservices", "object.spec.port == int(params.data.port)")
      .replace("spec:\n", "spec:\n  paramKind: {apiVersion: v1, kind: ConfigMap}\n")
      .replace("spec: {", "spec: {paramRef: {name: ports, parameterNotFoundAction: Deny}, ");
    const cwd = scratch({ "a.yaml": service("a"), "rule.yaml": rule });
    expect(await validate(cwd, ["a.yaml", "--crds", "rule.yaml"])).toMatchObject({
      exitCode: 0,
      lines: matching(/^unchecked .*parameters are not at hand/),
    });
    writeFiles(cwd, { "params.yaml": 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ports, namespace: todo}\ndata: {port: "80"}\n' });
    expect((await validate(cwd, ["."])).lines).toEqual(matching(/^error a\.yaml:8/));
  });

  test.each(["{name: ports, namespace: platform,", "{selector: {matchLabels: {role: ports}},"])(
    "an object that paramRef %s does not mean leaves the binding unchecked",
    async (paramRef) => {
      const rule = policy("microservices", "object.spec.port == int(params.data.port)")
        .replace("spec: {", `spec: {paramRef: ${paramRef} parameterNotFoundAction: Deny}, `)
        .replace("spec:\n", "spec:\n  paramKind: {apiVersion: v1, kind: ConfigMap}\n");
      const other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ports, namespace: todo}\n";
      const cwd = scratch({ "a.yaml": service("a"), "rules.yaml": `${rule}---\n${other}` });
      expect(await validate(cwd, ["a.yaml", "--crds", "rules.yaml"])).toMatchObject({
        exitCode: 0,
        lines: matching(/^unchecked .*parameters are not at hand/),
      });
    },
  );

  test("a lone patch is not validated as a resource, and a malformed CRD is named", async () => {
    const files = { "kustomization.yaml": "patches:\n- path: patch.yaml\n", "patch.yaml": service("a").replace(/ {2}port.*\n/, "") };
    const { lines } = await validate(
      scratch({ ...files, "crd.yaml": shipped("microservice.yaml").replace("pattern: ^", "pattern: (?=a)") }),
      ["."],
    );
    expect(lines).toEqual(matching(/^error crd\.yaml:\d+ .*RE2/, /^unchecked patch\.yaml: .*only part/));
  });

  test("GitHub annotations keep a manifest's text from becoming a command", async () => {
    const cwd = scratch({ "a,b/x.yaml": `${service("api")}  "100%\\n::error::x": 1\n` });
    const { stdout } = await run(join(cwd, "a,b"), ["validate", "x.yaml", "-o", "github"], { env: { GITHUB_WORKSPACE: cwd } });
    expect(stdout.trimEnd().split("\n")).toEqual(
      matching(/^::error file=a%2Cb\/x\.yaml,line=9,col=3,endColumn=21,title=Microservice todo\/api::.*100%25/, /^1 resource/),
    );
  });

  test("a Secret's values are not shown", async () => {
    const secret = (line: string) => `apiVersion: v1\nkind: Secret\nstringData:\n${line}\n`;
    const cwd = scratch({ "a.yaml": secret("\tpassword: hunter2"), "b.yaml": secret("  password: *hunter2") });
    const { exitCode, stdout } = await run(cwd, ["validate", "."]);
    expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/^a\.yaml:4:1: (?!.*hunter2)/s)]);
  });

  test.each([
    [["absent.yaml"], /does not exist/],
    [["-"], /holds no manifests/],
    [["empty"], /holds no \.yaml/],
    [["a.yaml", "--base", "HEAD"], /Git work tree/],
    [["a.yaml", "--cluster"], /no cluster/],
  ])("with %j it cannot run", async (args, cause) => {
    const cwd = scratch({ "a.yaml": service("a"), "empty/notes.txt": "" });
    expect(await run(cwd, ["validate", ...args], { input: "" })).toMatchObject({
      exitCode: 2,
      stdout: "",
      stderr: expect.stringMatching(cause),
    });
  });

  test("--base follows a moved file to its old values, takes a copy as new, and ratchets", async () => {
    const cwd = committed({
      "crd.yaml": shipped("examples/database-crd.yaml"),
      "dev/db.yaml": database,
      "dev/old.yaml": service("old", { port: "0" }),
    });
    const mysql = database.replace("postgres", "mysql");
    writeFiles(cwd, { "prod/db.yaml": mysql, "dev/old.yaml": service("old", { port: "0", image: "app:2" }) });
    const note = /^warning dev\/old\.yaml:8 This may stay as it is/;
    expect((await validate(cwd, [".", "--base", "HEAD"])).lines).toEqual(matching(note));
    renameSync(join(cwd, "prod/db.yaml"), join(cwd, "dev/db.yaml"));
    renameSync(join(cwd, "dev/db.yaml"), join(cwd, "dev/moved.yaml"));
    expect((await validate(cwd, [".", "--base", "HEAD"])).lines).toEqual(
      matching(/^error dev\/moved\.yaml:9 .*engine cannot be changed/, note),
    );
  });

  test("--base lists what a CRD change breaks, also outside the given paths", async () => {
    const cwd = committed({
      "crd.yaml": shipped("microservice.yaml"),
      "a.yaml": service("a"),
      "b.yaml": service("b", { port: "80" }),
      "c.yaml": service("c", { port: "0" }),
    });
    writeFiles(cwd, { "crd.yaml": narrowedCrd });
    const broken = /^error a\.yaml:8 The change to its CRD makes this existing resource invalid/;
    expect((await validate(cwd, ["crd.yaml", "--base", "HEAD"])).lines).toEqual(matching(broken));
    expect((await validate(cwd, [".", "--base", "HEAD"])).lines).toEqual(matching(broken, /^warning c\.yaml:8 This may stay as it is/));
  });
});

describe("a checkout with slipway.yaml", () => {
  const overlay = (environment: string, more = "") => `namespace: ${environment}\nresources: [../../base]\n${more}`;
  const patch = (spec: string) =>
    `apiVersion: platform.example.io/v1alpha1\nkind: Microservice\nmetadata:\n  name: api\n  namespace: todo\nspec:\n  ${spec}\n`;
  const checkout = {
    "slipway.yaml":
      "crds: [crds]\npolicies: [policies]\nenvironments:\n- {name: dev, path: apps/*/overlays/dev}\n- {name: prod, path: apps/*/overlays/prod}\n- {name: lab, path: lab}\n",
    "policies/README.md": "",
    "crds/microservice.yaml": shipped("microservice.yaml"),
    "apps/api/base/kustomization.yaml": "resources: [api.yaml]\n",
    "apps/api/base/api.yaml": service("api"),
    "apps/api/overlays/dev/kustomization.yaml": overlay("dev", "patches:\n- path: patch.yaml\n"),
    "apps/api/overlays/dev/patch.yaml": patch("port: 81"),
    "apps/api/overlays/prod/kustomization.yaml": overlay("prod"),
    "lab/web.yaml": service("web", { port: "80" }),
    "drafts/broken.yaml": service("draft", { port: "0" }),
  };

  test("is validated by what it renders, so neither a patch nor an unread file fails it", async () => {
    expect(await validate(scratch(checkout), ["."])).toMatchObject({ exitCode: 0, lines: [], summary: { valid: 4 } });
  });

  test("an error is shown once, in the layer that wrote the value", async () => {
    const cwd = scratch({
      ...checkout,
      "apps/api/base/api.yaml": `${service("api")}  replicas: 2\n`,
      "apps/api/overlays/dev/patch.yaml": patch("port: 0"),
      "apps/api/overlays/prod/kustomization.yaml": overlay("prod", "patches:\n- {path: ops.yaml, target: {kind: Microservice}}\n"),
      "apps/api/overlays/prod/ops.yaml": "- op: replace\n  path: /spec/port\n  value: 70000\n",
    });
    const { stdout } = await run(cwd, ["validate", "apps/api"]);
    expect(stdout.match(/^\S+ error/gm)).toEqual([
      "apps/api/base/api.yaml:9:3: error",
      "apps/api/overlays/dev/patch.yaml:7:9: error",
      "apps/api/overlays/prod/ops.yaml:3:10: error",
    ]);
    expect(stdout).toContain("api in dev, prod");
  });

  test("a path narrows it to what reads that path, and an unread file is validated by itself", async () => {
    const cwd = scratch({ ...checkout, "lab/web.yaml": service("web", { port: "0" }) });
    expect(await validate(join(cwd, "apps/api"), ["overlays/dev/patch.yaml"])).toMatchObject({ exitCode: 0, summary: { valid: 1 } });
    expect((await validate(cwd, ["drafts"])).lines).toEqual(
      matching(/^error drafts\/broken\.yaml:8/, /^warning No environment reads drafts/),
    );
  });

  test("what cannot be rendered, is declared twice or would be dropped is reported", async () => {
    const { lines } = await validate(
      scratch({
        ...checkout,
        "crds/other.yaml": "kind: CustomResourceDefinition\nkind: Again\n",
        "apps/api/overlays/dev/patch.yaml": patch("port: 1\n  port: 2"),
        "apps/api/overlays/prod/kustomization.yaml": overlay("prod", "components: [gone]\n"),
        "lab/nameless.yaml": service("no"),
        "lab/web-2.yaml": service("web", { port: "0443" }),
      }),
      ["."],
    );
    expect(lines).toEqual(
      matching(
        /^error prod .*gone, which does not exist/,
        /^error apps\/api\/overlays\/dev\/patch\.yaml:8 Duplicate key/,
        /^error crds\/other\.yaml:2 Duplicate key/,
        /^error lab\/nameless\.yaml:4 .*unquoted no/,
        /^error lab\/web(-2)?\.yaml:4 lab .*declared 2 times/,
        /^warning lab\/web-2\.yaml:8 .*291/,
      ),
    );
  });

  test("its policies apply, and a mistake in slipway.yaml fails it", async () => {
    const cwd = scratch({ ...checkout, "policies/ports.yaml": policy("microservices", "object.spec.port != 81") });
    expect((await validate(cwd, ["."])).lines).toEqual(matching(/^error apps\/api\/overlays\/dev\/patch\.yaml:7 dev/));
    writeFiles(cwd, { "slipway.yaml": "environment: []\n" });
    expect(await validate(cwd, ["."])).toMatchObject({ exitCode: 1, lines: matching(/slipway\.yaml/) });
  });

  test("a CRD in its crds folder is validated, and with --base as an update", async () => {
    const cwd = committed(checkout);
    writeFiles(cwd, { "crds/microservice.yaml": shipped("microservice.yaml").replace("scope: Namespaced", "scope: Cluster") });
    expect((await validate(cwd, ["crds"])).lines).toEqual([]);
    expect((await validate(cwd, ["crds", "--base", "HEAD"])).lines).toEqual(
      matching(/^error crds\/microservice\.yaml:\d+ .*Keep "Namespaced"/),
    );
  });

  test("--base lists the rendered resources that a CRD change breaks", async () => {
    const cwd = committed(checkout);
    expect((await validate(cwd, [".", "--base", "HEAD"])).lines).toEqual([]);
    writeFiles(cwd, { "crds/microservice.yaml": narrowedCrd });
    expect((await validate(cwd, ["crds", "--base", "HEAD"])).lines).toEqual(
      matching(/^error apps\/api\/base\/api\.yaml:8 prod The change to its CRD/),
    );
  });
});
