import { deepEqual } from "fast-equals";
import { memo, useMemo, type ReactNode } from "react";
import { Field } from "@/components/ui/field";
import { Input, Select } from "@/components/ui/input";
import { fieldAt } from "@/lib/fields/field";
import { findingsWithin, type Finding } from "@/lib/fields/findings";
import { namespacePath, type FieldAtPath } from "@/lib/fields/form";
import { valueAt, type Json } from "@/lib/model/resource";
import { MemoField } from "./fields/field-view";
import { FieldFrame } from "./fields/frame";
import { useTextControl } from "./fields/scalar-fields";
import { useFieldsContext, type FieldProps } from "./fields/context";
import type { EnvironmentChoice } from "@/lib/fields/form-setup";

function NamespaceField({
  environment: { namespaces, allowsOtherNamespaces },
  ...props
}: FieldProps & { environment: EnvironmentChoice }): ReactNode {
  const text = useTextControl(props);
  const { actions } = useFieldsContext();
  const names = namespaces.map(({ name }) => name);
  const options = (list: string[]): ReactNode => list.map((name) => <option key={name}>{name}</option>);
  return (
    <FieldFrame {...props}>
      {(control) =>
        allowsOtherNamespaces || text.readOnly ? (
          <>
            <Input {...control} {...text} list="namespaces" />
            <datalist id="namespaces">{options(names)}</datalist>
          </>
        ) : (
          <Select {...control} value={text.value} onChange={({ target }) => actions.setValue(namespacePath, target.value || undefined)}>
            {!names.includes(text.value) && <option value={text.value}>{text.value || "Choose…"}</option>}
            {options(names)}
          </Select>
        )
      }
    </FieldFrame>
  );
}

interface IdentityProps {
  metadata: Json | undefined;
  findings: Finding[];
  environment: EnvironmentChoice;
  environments: EnvironmentChoice[];
  /** This is absent in an edit, where the environment is fixed. */
  onEnvironment?(name: string): void;
}

function IdentityView({ metadata, findings, environment, environments, onEnvironment }: IdentityProps): ReactNode {
  const { form } = useFieldsContext();
  const namespace = useMemo(
    () => form.namespaced && { path: namespacePath, field: { ...fieldAt(form.root, namespacePath)!, required: true } },
    [form],
  );
  const rowOf = ({ field, path }: FieldAtPath): FieldProps => ({
    field,
    path,
    value: valueAt({ metadata }, path),
    findings: findingsWithin(findings, path),
  });
  return (
    <div className="@container">
      <div className="grid gap-x-4 gap-y-3.5 @md:grid-cols-2">
        <div className={namespace ? undefined : "col-span-full @md:mr-[calc(50%+0.5rem)]"}>
          <Field label="Environment">
            {(control) =>
              onEnvironment ? (
                <Select {...control} value={environment.name} onChange={({ target }) => onEnvironment(target.value)}>
                  {environments.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </Select>
              ) : (
                <Input {...control} readOnly value={environment.name} />
              )
            }
          </Field>
        </div>
        {namespace && <NamespaceField {...rowOf(namespace)} environment={environment} />}
        <MemoField {...rowOf(form.name)} />
        {fieldAt(form.root, form.owner.path) && <MemoField {...rowOf(form.owner)} />}
      </div>
    </div>
  );
}

/** The environment, namespace, name and owner. As with `MemoField`, a keystroke elsewhere does not render them. */
export const IdentityFields = memo(IdentityView, deepEqual);
