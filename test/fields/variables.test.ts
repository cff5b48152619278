import { expect, test } from "vitest";
import { readDotenv } from "@/lib/fields/dotenv";
import { looksLikeCredential, variableFindings } from "@/lib/fields/variables";
import { microservice } from "../operator/support";

const file = `# Local settings
VERSION=1.10
export HOME_DIR = $(HOME)  # a comment
EMPTY=
COLOUR=#fff
URL=https://example.com/?a=b#top
QUOTED="two\\nlines # kept" # dropped
RAW='a\\nb'
KEY="first
SECOND=line"
not a variable
OPEN='never closed
VERSION=1.20
`;

test.each([file, `\ufeff${file.replaceAll("\n", "\r\n")}`])(
  "a .env file gives its values as text, and names the lines left out",
  (text) => {
    const { variables, skipped } = readDotenv(text);
    expect(Object.fromEntries(variables)).toEqual({
      VERSION: "1.20",
      HOME_DIR: "$(HOME)",
      EMPTY: "",
      COLOUR: "#fff",
      URL: "https://example.com/?a=b#top",
      QUOTED: "two\nlines # kept",
      RAW: "a\\nb",
      KEY: "first\nSECOND=line",
    });
    expect(skipped).toEqual([11, 12]);
  },
);

test.each([
  ["DB_PASSWORD", "made-up", true],
  ["apiKey", "made-up", true],
  ["PGPASSWORD", "made-up", true],
  ["DATABASE_URL", "postgres://todo:made-up@db/todo", true],
  ["CONNECTION", "Host=db;Password=made-up", true],
  ["DATABASE_URL", "postgres://db:5432/todo", false],
  ["PASSWORD_FILE", "secret.txt", false],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/var/run/key.json", false],
  ["REQUIRE_TOKEN", "true", false],
  ["DB_PASSWORD", "", false],
])("%s=%s looks like a credential: %s", (name, value, expected) => {
  expect(looksLikeCredential(name, value)).toBe(expected);
});

test("findings are about what a change brings, and quote no value", () => {
  const service = microservice("web", { env: { TOKEN: "made-up", "A=B": "", BOTH: "" }, secretEnv: { BOTH: { name: "db", key: "k" } } });
  const findings = variableFindings(service, undefined);
  expect(findings.map(({ level, path }) => `${level} ${path.at(-1)}`)).toEqual(["warning TOKEN", "error A=B", "error BOTH"]);
  expect(JSON.stringify(findings)).not.toContain("made-up");
  expect(variableFindings(service, service)).toEqual([]);
});
