// Argo CD cannot run here. Helm has the same template engine, Sprig and YAML writer, so it stands in for those.
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileGoTemplate } from "@/lib/syncers/argo-cd/go-template/execute";
import { Budget, ExpansionError } from "@/lib/syncers/argo-cd/limits";
import { scratch } from "@/test/support/scratch";

const data = {
  name: "Cart-web_v2.1",
  path: "apps/shop/cart.tar.gz",
  blank: "",
  count: 3,
  big: 2000000,
  ratio: 0.25,
  on: true,
  off: false,
  zones: ["b", "a", "", "b"],
  none: [],
  labels: { team: "shop", app: "<cart>" },
  deep: { list: [{ a: 1, b: [[1], {}] }], inner: { x: "1.10", y: "a\nb\n" } },
};

const actions = String.raw`
  .deep ; .big ; .ratio ; .absent ; (.absent).a ; $.labels.team ; (index .deep.list 0).a ; index .deep "inner" "x" ; index .labels "absent"
  1.5 ; -3 ; "a\t\"}}" ; true ; len .zones ; len "é" ; len .labels ; not .blank ; and .on .name ; and .off (fail "x") ; or .blank .none "z"
  .name | or .blank ; eq .name "a" .name ; eq .count 3.0 ; eq .absent "a" ; ne 1 2 ; lt "a" "b" ; le 2 2 ; gt .count 2.5 ; ge 1 2
  print 1 2 "a" 3 .absent ; println 1 "a" ; printf "%s|%5s|%-5s|%03d|%q|%v|%%" "a" "b" "c" -7 "d" .zones ; cat "a" .absent 1
  default "d" .blank ; .absent | default 1 ; default 1 .off ; default "d" .none ; empty .labels ; coalesce .blank .absent .count
  ternary "a" "b" .off ; kindIs "map" .labels ; kindIs "float64" .count ; kindIs "invalid" .absent ; kindIs "slice" .zones
  get .labels "absent" ; get .labels "team" ; hasKey .labels "app" ; dig "deep" "inner" "x" "d" . ; dig "deep" "absent" "x" "d" .
  lower .name ; upper .name ; title "a b-c_d e.f" ; trim " a\n" ; trimAll "Ca1" .name ; trimPrefix "apps/" .path ; trimSuffix ".gz" .path
  trimSuffix "" .path ; nospace "a b" ; contains "web" .name ; hasPrefix "C" .name ; hasSuffix "C" .name ; replace "/" "$&" .path
  replace "" "-" "ab" ; repeat 2 "ab" ; trunc 4 .name ; trunc -3 .name ; trunc 99 .name ; trunc -99 .name ; substr 1 3 .name
  substr -1 3 .name ; substr 2 -1 .name ; substr 2 99 .name ; quote .name 1 .absent ; squote .count ; toString .big
  indent 2 "a\nb" ; nindent 1 "a" ; splitList "/" .path ; (split "/" .path)._1 ; index (split "/" .path) "_9" ; join "," .zones ; join "," .name
  base .path ; base "" ; base "a/" ; dir .path ; dir "a" ; dir "a/b/" ; ext .path ; ext ".env" ; clean "./a//b/../c/"
  regexMatch "^C.*\\d$" .name ; regexFind "[a-z]+" .name ; regexFind "z" .name ; regexReplaceAll "a*" "baac" "-"
  regexReplaceAll "(\\w+)/(?P<b>\\w+)" .path "$2-$b-$1x-$$-$9" ; regexReplaceAllLiteral "[/.]" .path "$1"
  b64enc .name ; b64dec "YQ==" ; sha1sum .name ; sha256sum .name ; toYaml .deep ; toYaml .big ; toYaml .none ; toYaml .absent
  toJson .deep ; mustToJson .labels ; (fromJson "{\"a\": [1]}").a ; (fromYaml "a: [yes, 010]").a ; fromYamlArray "- a: 1"
  int .ratio ; int "12" ; int "x" ; int64 .big ; atoi "007" ; add 1 .count "2" ; add1 .count ; sub 1 3 ; mul 2 .count ; div 7 2 ; mod 7 2
  max 1 .count ; min 4 .count ; until 3 ; until -2 ; list 1 "a" .absent ; first .zones ; first .none ; last .zones ; rest .zones ; rest .none
  initial .zones ; reverse .zones ; append .zones 1 ; prepend .zones 1 ; concat .zones .zones ; slice .zones 1 3 ; slice .zones 2
  has "a" .zones ; has "a" .absent ; has 3 (list .count) ; without .zones "b" ; compact .zones ; uniq .zones ; sortAlpha .zones
  dict "a" 1 "b" ; keys .labels | sortAlpha ; pick .labels "app" ; omit .labels "app"
  mergeOverwrite (deepCopy .deep) (dict "inner" (dict "x" "" "z" false) "list" (list 1)) ; mergeOverwrite dict .labels (dict "app" 1)`;

const accepted = [
  ...actions
    .trim()
    .split(/ ; |\n */)
    .map((action) => `{{ ${action} }}`),
  "a  {{- 1 -}} \n b {{- /* c */ -}} d{{/* e */}}{{-3}}{{`}}`}}",
  "{{ if .off }}a{{ else if .blank }}b{{ else if $x := .count }}{{ $x }}{{ else }}d{{ end }}",
  "{{ with .blank }}a{{ else with .labels }}{{ .team }}{{ $.count }}{{ end }}{{ with .none }}a{{ else }}{{ .name }}{{ end }}",
  "{{ range $key, $value := .labels }}{{ $key }}={{ $value }}{{ . }},{{ end }}{{ range .absent }}a{{ else }}b{{ end }}{{ range 2 }}{{ . }}{{ end }}",
  '{{ range $i, $zone := .zones }}{{ if eq $zone "a" }}{{ continue }}{{ end }}{{ if eq $i 3 }}{{ break }}{{ end }}{{ $i }}{{ end }}',
  "{{ $a := 1 }}{{ range $zone := .zones }}{{ $a = add $a 1 }}{{ $a := $zone }}{{ $a }}{{ end }}{{ $a }}",
];

const rejected = [
  ...[
    "eq .count 3",
    "lower .count",
    "lower .absent",
    "trunc .count .name",
    "index .zones 9",
    ".name.a",
    ".absent.a",
    "lower",
    'lower "a" "b"',
  ],
  ...["$a", "end", "break", ".name .name", "div 1 0", 'dig "name" "a" "d" .', "range .name }}{{ end", "substr 3 1 .name", ".my-key", ""],
].map((action) => `{{ ${action} }}`);

async function helm(templates, values) {
  const fields = templates.map((_, index) => `{{ include "${index}" .Values | b64enc | quote }}`);
  const cwd = scratch({
    "Chart.yaml": "{apiVersion: v2, name: sample, version: 1.0.0}",
    "values.yaml": JSON.stringify(values),
    "templates/_cases.tpl": templates.map((template, index) => `{{ define "${index}" }}${template}{{ end }}`).join(""),
    "templates/output.yaml": `output: [${fields.join(", ")}]`,
  });
  const { exitCode, stdout, stderr, message } = await execa({ cwd, reject: false })`helm template .`;
  if (exitCode === undefined) throw new Error(message);
  return exitCode === 0 ? JSON.parse(/output: (.*)/.exec(stdout)[1]).map((text) => Buffer.from(text, "base64").toString()) : stderr;
}

/** Helm runs every template with missingkey=zero. */
const slipway = (template, values) => compileGoTemplate(template)(values, "zero", new Budget());

/** Helm's .Values is a type of its own, which Sprig's dig does not take. */
const onPlainMap = (template) => `{{ $ = .data }}{{ with $ }}${template}{{ end }}`;

test("templates give what Go and Sprig give", async () => {
  const outputs = await helm(accepted.map(onPlainMap), { data });
  expect(outputs).toBeInstanceOf(Array);
  for (const [index, template] of accepted.entries()) expect.soft(slipway(template, data), template).toBe(outputs[index]);
});

test("templates that fail in Go fail here", async () => {
  for (const template of rejected) {
    expect.soft(await helm([onPlainMap(template)], { data }), template).toContain("_cases.tpl");
    expect.soft(() => slipway(template, data), template).toThrow(ExpansionError);
  }
});

test("toYaml quotes, folds and orders as Go does", async () => {
  const piece = fc.constantFrom(
    ..."a|B|1|10|0|.|-|_|:|#|'|\"| | |  |\n|\t|é|🚀|on|2024-01-02|words that fill up much of a line".split("|"),
  );
  const text = fc.array(piece, { maxLength: 12, size: "max" }).map((pieces) => pieces.join(""));
  const key = fc.stringMatching(/^[aB\d_.-]{1,4}$/);
  const value = fc.dictionary(key, fc.oneof(text, fc.array(fc.oneof(text, fc.dictionary(key, text)), { maxLength: 2 })), { maxKeys: 3 });
  const values = { samples: fc.sample(value, { seed: 12, numRuns: 300 }) };
  const templates = values.samples.map((_, index) => `{{ toYaml (index .samples ${index}) }}`);
  expect(templates.map((template) => slipway(template, values))).toEqual(await helm(templates, values));
});
