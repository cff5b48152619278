import { deepEqual } from "fast-equals";
import { useState, type ReactNode } from "react";
import type { Field, Group } from "@/lib/fields/field";
import { joinImage, withImage } from "@/lib/model/helm-images";
import { isJsonObject, type JsonObject } from "@/lib/model/resource";
import { FieldsContext, useFieldsContext, type FieldActions, type FieldProps } from "./context";
import { ImageField } from "./image-field";

/** One image field for the parts that a chart splits a reference into. */
export function SplitImageField({ field, path, value, findings }: FieldProps<Group>): ReactNode {
  const context = useFieldsContext();
  const [keys, parts] = [field.imageParts!, isJsonObject(value) ? value : {}];
  // Each keystroke starts from the parts as they were, so that one that is typed back is no change.
  const [original] = useState(() => Object.fromEntries(Object.entries(parts).filter(([key]) => keys.includes(key))));
  const partsOf = (image: string): JsonObject => withImage({ ...parts, ...original }, keys, image);
  // The parts cannot hold the colon of a tag that is still to be typed.
  const [typed, setTyped] = useState<string>();
  const image = typed !== undefined && deepEqual(partsOf(typed), parts) ? typed : joinImage(parts, keys);

  const setValue: FieldActions["setValue"] = (at, text) => {
    if (!deepEqual(at, path)) return context.actions.setValue(at, text);
    setTyped(String(text ?? ""));
    context.actions.setValue(path, partsOf(String(text ?? "")));
  };
  const asText: Field = { ...field, shape: "image", schema: { type: "string", description: field.schema.description } };
  return (
    <FieldsContext value={{ ...context, actions: { ...context.actions, setValue } }}>
      <ImageField field={asText} path={path} value={image || undefined} findings={findings} />
    </FieldsContext>
  );
}
