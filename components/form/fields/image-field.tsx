import { lazy, Suspense, useRef, useState, type ReactNode } from "react";
import { Input } from "@/components/ui/input";
import { parseImageReference } from "@/lib/model/image-reference";
import { useLock, useFieldsContext, type FieldProps } from "./context";
import { FieldFrame } from "./frame";
import { useTextControl } from "./scalar-fields";

// The look-up is optional help, so the form must keep working if its code cannot be downloaded.
const ImageLookup = lazy(() => import("./image-lookup").catch(() => ({ default: () => null })));

export function ImageField(props: FieldProps): ReactNode {
  const { path, value } = props;
  const { registries } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const text = useTextControl(props);
  const [focused, setFocused] = useState(false);
  const filledPort = useRef<number>(undefined);

  const image = typeof value === "string" ? value : "";
  // The user who has typed "name:" is about to type a tag, so the image is looked up without the colon to suggest some.
  const { reference } = parseImageReference(image.replace(/:$/, ""));
  const asked = reference && registries.includes(reference.host) && !locked ? image.replace(/:$/, "") : undefined;
  // A reference that ends in a separator, or in part of a digest, is still being typed.
  const unfinished = focused && /[:/._-]$|@[\w:]{0,70}$/.test(image) ? parseImageReference(image).problem : undefined;
  const findings = props.findings.filter((finding) => finding.text !== unfinished);

  const lookup = asked && reference && (
    <Suspense>
      <ImageLookup path={path} image={asked} reference={reference} filledPort={filledPort} />
    </Suspense>
  );

  return (
    <FieldFrame {...props} findings={findings} withoutHelp={Boolean(asked)} below={lookup}>
      {(control) => (
        <Input
          {...control}
          {...text}
          className="font-mono text-[0.8125rem]"
          onFocus={() => setFocused(true)}
          onBlur={() => (text.onBlur(), setFocused(false))}
        />
      )}
    </FieldFrame>
  );
}
