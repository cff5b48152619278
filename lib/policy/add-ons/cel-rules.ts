// What Gatekeeper's and Kyverno's CEL rules share: both are a ValidatingAdmissionPolicy's conditions, variables and validations.
import { fromJson, JsonMap } from "@/lib/cel/json";
import { CelList, Undecidable, type CelError, type Slot, type Value } from "@/lib/cel/values";
import { isJsonObject, type Path } from "@/lib/model/resource";
import { evaluator, type CompiledRules } from "../admission-policy/evaluate";
import type { Outcome, Subject } from "./contract";
import { deniedField, isIdentity } from "./denied-field";

function traced(json: unknown, path: Path, onRead: (path: Path) => void): Slot {
  if (Array.isArray(json)) return new CelList(json.map((item, index) => traced(item, [...path, index], onRead)));
  return isJsonObject(json) && !(json instanceof Undecidable) ? new TracedMap(json, path, onRead) : fromJson(json);
}

/** Reports each key that an expression asks for, whether or not it is there. */
class TracedMap extends JsonMap {
  constructor(
    json: Record<string, unknown>,
    private readonly path: Path,
    private readonly onRead: (path: Path) => void,
  ) {
    super(json);
  }

  override find(key: Value): Slot | undefined {
    if (typeof key !== "string") return undefined;
    this.onRead([...this.path, key]);
    return super.find(key) === undefined ? undefined : traced(this.json[key], [...this.path, key], this.onRead);
  }
}

/** The expression with every variable that it uses, directly or through another. */
function withVariables({ variables }: CompiledRules, expression: string): string {
  const used = (source: string, { name, expression: definition }: { name: string; expression: string }): string =>
    source.includes(`variables.${name}`) ? `${source}\n${definition}` : source;
  return (variables ?? []).reduceRight(used, expression);
}

/** `all` and `exists` stop at the item that decides them, so the last field that a failed rule read is the one that failed it. */
export function fieldOfFailure(rules: CompiledRules, inputs: Slot[], { request }: Subject, expression: string, message: string): Path {
  const source = withVariables(rules, expression);
  const [object] = inputs;
  let lastRead: Path | undefined;
  if (object instanceof JsonMap && !/\.(filter|map|exists_one|existsOne|transform\w+)\(/.test(source)) {
    const onRead = (path: Path): void => void (lastRead = isIdentity(path) || (path.length === 1 && lastRead) ? lastRead : path);
    evaluator(rules, inputs.with(0, traced(object.json, [], onRead)))(expression);
  }
  return lastRead && lastRead.length > 1 ? lastRead : deniedField(request.resource, message, source);
}

/** An error proves nothing if the API server may fill in the field that was missing. */
export function undecidedByDefaults({ request }: Subject, { missingKey }: Pick<CelError, "missingKey">): Outcome | undefined {
  if (!request.lacksDefaults || missingKey === undefined) return undefined;
  return { kind: "undecided", why: `It reads "${missingKey}", which is absent here, and which the API server may fill in.` };
}
