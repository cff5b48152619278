// Two ways to add a service's variables without typing each one. They load when one of the two folds opens.
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { Input, Select } from "@/components/ui/input";
import { withRowsAdded } from "@/lib/fields/contents";
import { readDotenv } from "@/lib/fields/dotenv";
import { maxManifestBytes } from "@/lib/fields/manifest";
import { isJsonObject, valueAt } from "@/lib/model/resource";
import { counted } from "@/lib/model/words";
import { controlId, useFieldsContext, type FieldProps } from "../fields/context";
import { useServiceOptions } from "./use-service-options";

const noteClasses = "basis-full text-xs text-muted wrap-anywhere empty:sr-only";

function DotenvPaste({ field, path, value }: FieldProps): ReactNode {
  const { actions } = useFieldsContext();
  const [note, setNote] = useState("");
  const box = useRef<HTMLInputElement>(null);

  function take(text: string): void {
    if (text.length > maxManifestBytes) return setNote("That is too large for a .env file, so nothing was added.");
    const { variables, skipped } = readDotenv(text);
    const most = field.schema.maxProperties ?? Infinity;
    if (variables.size === 0) return setNote("Nothing was added. Each line needs the form NAME=value.");
    if (variables.size > most) return setNote(`That has ${variables.size} variables, and a service can have ${most}. Nothing was added.`);
    const replaced = [...variables].filter(([name, given]) => (valueAt(value, [name]) ?? given) !== given).map(([name]) => name);
    actions.updateContents(
      path,
      (contents) => withRowsAdded(contents, variables),
      replaced.length > 0 ? `Replaced ${replaced.join(", ")}.` : undefined,
    );
    const leftOut =
      skipped.length > 0
        ? ` Left out, as not NAME=value: line ${skipped.slice(0, 10).join(", ")}${skipped.length > 10 ? " and more" : ""}.`
        : "";
    setNote(`Read ${counted(variables.size, "variable")}.${leftOut}`);
  }

  // A name cannot hold "=", so text with one that is pasted into a name's box is a file too.
  const onPaste = useEffectEvent((event: ClipboardEvent) => {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const intoName = (event.target as Element).id.startsWith(`${controlId(path)}-key-`) && text.includes("=");
    if (!intoName && event.target !== box.current) return;
    event.preventDefault();
    // The row that has the focus may be an empty one, which the file replaces.
    box.current?.focus();
    take(text);
  });
  useEffect(() => {
    const listening = new AbortController();
    box.current!.closest<HTMLElement>("[role=group]")!.addEventListener("paste", (event) => onPaste(event), listening);
    return () => listening.abort();
  }, []);

  return (
    <>
      <Input
        ref={box}
        aria-label="Paste a .env file"
        placeholder="or paste a .env file here"
        className="h-7! w-52! border-dashed text-xs"
        value=""
        onChange={({ target }) => take(target.value)}
      />
      <p role="status" className={noteClasses}>
        {note}
      </p>
    </>
  );
}

function DeclaredSecrets({ field, path, value }: FieldProps): ReactNode {
  const { actions, service } = useFieldsContext();
  const { options, failure } = useServiceOptions(field);
  const secrets = options?.secrets ?? [];
  const rows = isJsonObject(value) ? value : {};

  function add(name: string, key: string): void {
    const asVariable = (text: string): string => text.replace(/\W+/g, "_").toUpperCase();
    const candidates = [key || name, `${name}_${key}`, ...Object.keys(rows).map((_row, index) => `${name}_${key}_${index + 2}`)];
    const variable = candidates.map(asVariable).find((each) => !Object.hasOwn(rows, each))!;
    actions.updateContents(path, (contents) => withRowsAdded(contents, new Map([[variable, key ? { name, key } : { name }]])));
  }

  const remarks = Object.values(options ? rows : {}).flatMap((row) => {
    const [name, key] = [valueAt(row, ["name"]), valueAt(row, ["key"])];
    const declared = secrets.find((secret) => secret.name === name);
    if (typeof name !== "string" || typeof key !== "string") return [];
    if (!declared) return [`Git declares no Secret ${name} here, so someone has to create it before the service can start.`];
    return declared.mayHaveMore || declared.keys.includes(key) ? [] : [`In Git, ${name} has no key ${key}.`];
  });
  const whyNone = failure
    ? `The Secrets in Git cannot be listed. ${failure}`
    : options && `Git declares no Secrets in ${service?.namespace}.`;

  return (
    <>
      {secrets.length > 0 && (
        <Select
          aria-label="Add from a Secret in Git"
          className="w-56 text-xs [&>select]:h-7"
          value=""
          onChange={({ target }) => add(...(JSON.parse(target.value) as [string, string]))}
        >
          <option value="">or add from a Secret in Git…</option>
          {secrets.map(({ name, source, keys, mayHaveMore }) => (
            <optgroup key={`${source}/${name}`} label={`${name} (${source})`}>
              {[...keys, ...(mayHaveMore ? [""] : [])].map((key) => (
                <option key={key} value={JSON.stringify([name, key])}>
                  {name}: {key || "another key"}
                </option>
              ))}
            </optgroup>
          ))}
        </Select>
      )}
      <p className={noteClasses}>{[...new Set(remarks)].join(" ") || (secrets.length === 0 && whyNone)}</p>
    </>
  );
}

export default function VariableTools(props: FieldProps): ReactNode {
  return props.field.id === "spec.env" ? <DotenvPaste {...props} /> : <DeclaredSecrets {...props} />;
}
