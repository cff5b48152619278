import { deepEqual } from "fast-equals";
import { lazy, memo, Suspense, type ReactNode } from "react";
import { fits, isSplitImage, unknownEntries, type Group } from "@/lib/fields/field";
import type { Finding } from "@/lib/fields/findings";
import { Fold } from "./fold";
import { FreeFormField } from "./free-form-field";
import { GroupBody, OptionalRows, rowsOf, UnknownFields } from "./group-body";
import { ImageField } from "./image-field";
import { ListBody } from "./list-body";
import { MapBody } from "./map-body";
import { ChoiceField, TextField } from "./scalar-fields";
import type { FieldProps } from "./context";
import { SplitImageField } from "./split-image-field";
import { UnexpectedValue } from "./unexpected-value";

const ValuesField = lazy(() => import("./values-field"));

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

/** The image, and under it what else the chart keeps beside its parts, such as a pull policy. */
function ImageGroup(props: FieldProps<Group>): ReactNode {
  const { field, path, value, findings } = props;
  const isOfParts = ({ path: at }: Finding): boolean => at.length === path.length || field.imageParts!.includes(String(at[path.length]));
  const others = findings.filter((finding) => !isOfParts(finding));
  return (
    <div className="space-y-3 pb-3 last:pb-0">
      <SplitImageField {...props} findings={findings.filter(isOfParts)} />
      <OptionalRows rows={rowsOf(field.fields, path, value, others)} />
      {unknownEntries(field, value).length > 0 && <UnknownFields {...props} findings={others} />}
    </div>
  );
}

function FieldView(props: FieldProps): ReactNode {
  const { field, value } = props;
  if (field.values)
    return (
      <Suspense>
        <ValuesField {...props} />
      </Suspense>
    );
  if (isSplitImage(field) && fits(field, value)) return <ImageGroup {...props} field={field} />;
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
