import { deepEqual } from "fast-equals";
import { memo, type ReactNode } from "react";
import { fits } from "@/lib/fields/field";
import { Fold } from "./fold";
import { FreeFormField } from "./free-form-field";
import { GroupBody } from "./group-body";
import { ImageField } from "./image-field";
import { ListBody } from "./list-body";
import { MapBody } from "./map-body";
import { ChoiceField, TextField } from "./scalar-fields";
import type { FieldProps } from "./context";
import { UnexpectedValue } from "./unexpected-value";

/** A field's controls, without the fold or the frame around them. */
export function FieldBody(props: FieldProps): ReactNode {
  const { field, path, value, findings } = props;
  if (!fits(field, value)) return <UnexpectedValue label={props.ariaLabel ?? field.label} path={path} value={value!} findings={findings} />;
  switch (field.shape) {
    case "text":
      return <TextField {...props} />;
    case "choice":
      return <ChoiceField {...props} />;
    case "image":
      return <ImageField {...props} />;
    case "free-form":
      return <FreeFormField {...props} />;
    case "group":
      return <GroupBody {...props} field={field} />;
    case "list":
      return <ListBody {...props} field={field} />;
    case "map":
      return <MapBody {...props} field={field} />;
  }
}

function FieldView(props: FieldProps): ReactNode {
  const { field, value } = props;
  const folds = (field.shape === "group" || "item" in field || field.shape === "free-form") && fits(field, value);
  return folds ? (
    <Fold {...props}>
      <FieldBody {...props} />
    </Fold>
  ) : (
    <FieldBody {...props} />
  );
}

/** Values are parsed again at each keystroke, so props are compared by content. Only the edited field and its ancestors render. */
export const MemoField = memo(
  FieldView,
  ({ field: one, ...before }, { field: other, ...after }) => one === other && deepEqual(before, after),
);
