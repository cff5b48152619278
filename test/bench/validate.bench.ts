// The built `slipway validate` on 10,000 manifests, half of them native, beside a program that only reads and parses them with `yaml`.
// Then on one manifest, beside a program that does nothing.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { packageFile } from "@/lib/config/package-root";
import { writeFiles } from "../support/scratch";
import { millisecondsFor, percentile, report } from "./report";

const count = 10_000;
const rounds = 3;
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));

const imageOf = (index: number) => `registry.example.com/team-${index % 100}/service-${index}:1.${index % 50}.0`;

const header = (apiVersion: string, kind: string, index: number, labels: string) => `apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: service-${index}
  namespace: team-${index % 100}
  labels:${labels}`;

const microservice = (index: number, labels: string) => `${header("platform.example.io/v1alpha1", "Microservice", index, labels)}
spec:
  image: ${imageOf(index)}
  port: ${8000 + (index % 1000)}
`;

const deployment = (index: number, labels: string) => `${header("apps/v1", "Deployment", index, labels)}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: service-${index}
  template:
    metadata:
      labels:
        app: service-${index}
    spec:
      containers:
        - name: web
          image: ${imageOf(index)}
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: MODE
              value: production
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /health
              port: http
`;

const service = (index: number, labels: string) => `${header("v1", "Service", index, labels)}
spec:
  selector:
    app: service-${index}
  ports:
    - port: 80
      targetPort: http
`;

const manifest = (index: number, labels: string) => [microservice, deployment, microservice, service][index % 4](index, labels);

const parseOnly = `
  const { readdirSync, readFileSync } = require("node:fs");
  const { parseAllDocuments } = require("yaml");
  const folder = process.argv[1];
  let parsed = 0;
  for (const name of readdirSync(folder)) for (const document of parseAllDocuments(readFileSync(folder + "/" + name, "utf8"))) if (document.toJS()) parsed++;
  console.log(parsed);`;

// Reading extra certificates slows the start of every Node.js program, which would flatter the ratios.
const env = { NODE_EXTRA_CA_CERTS: undefined };
const cli = packageFile("dist/cli/main.js");

async function timed(args: string[], wanted: string) {
  return millisecondsFor(async () => {
    const { stdout } = await execa(process.execPath, args, { cwd: packageFile(), env });
    if (!stdout.includes(wanted)) throw new Error(`Expected "${wanted}", but got: ${stdout}`);
  });
}

const block = "\n    app.kubernetes.io/owner: team";
const cases = [
  { name: "files", labels: block, config: {} },
  { name: "files in flow style", labels: " {app.kubernetes.io/owner: team}", config: {} },
  // An anchor is beyond the quick reader, so this one pays for the full parser.
  { name: "files with an anchor", labels: ` &labels${block}`, config: {} },
  {
    name: "a checkout with slipway.yaml",
    labels: block,
    config: { "slipway.yaml": "environments:\n  - name: prod\n    path: services\n" },
  },
];

try {
  for (const [number, { name, labels, config }] of cases.entries()) {
    const root = join(directory, String(number));
    writeFiles(root, {
      ...config,
      ...Object.fromEntries(Array.from({ length: count }, (_, index) => [`services/${index}.yaml`, manifest(index, labels)])),
    });
    const [parsing, validating]: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
      parsing.push(await timed(["--input-type=commonjs", "-e", parseOnly, join(root, "services")], String(count)));
      validating.push(await timed([cli, "validate", root], "10,000 valid"));
    }
    const [baseline, ours] = [percentile(parsing, 50), percentile(validating, 50)];
    report(
      `validate over parsing, 10,000 manifests as ${name}`,
      ours / baseline,
      { atMost: 1.6 },
      `${Math.round(ours)} ms against ${Math.round(baseline)} ms`,
    );
  }

  for (const [kind, write] of Object.entries({ Microservice: microservice, Deployment: deployment })) {
    writeFiles(directory, { "one.yaml": write(1, block) });
    const [starting, validating]: number[][] = [[], []];
    for (let round = 0; round < 21; round++) {
      starting.push(await timed(["-e", "0"], ""));
      validating.push(await timed([cli, "validate", join(directory, "one.yaml")], "1 valid"));
    }
    const [baseline, ours] = [percentile(starting, 50), percentile(validating, 50)];
    report(
      `validate over node -e 0, one ${kind}`,
      ours / baseline,
      { atMost: 2 },
      `${Math.round(ours)} ms against ${Math.round(baseline)} ms`,
    );
  }
} finally {
  rmSync(directory, { recursive: true, force: true });
}
