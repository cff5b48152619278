import type { ReactNode } from "react";
import { Input, Select } from "@/components/ui/input";
import type { EnvironmentChoice } from "@/lib/fields/form-setup";
import { matchingNamespace } from "@/lib/fields/other-environments";
import { hostOf } from "@/lib/model/microservice";
import type { Resource } from "@/lib/model/resource";
import type { FormModel } from "./use-resource-form";

function NamespaceChoice({
  choice,
  value,
  onChange,
}: {
  choice: EnvironmentChoice;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  const names = choice.namespaces.map(({ name }) => name);
  const control = { "aria-label": `Namespace in ${choice.name}`, required: true, className: "w-44!", value };
  if (choice.allowsOtherNamespaces) return <Input {...control} placeholder="Namespace" onChange={({ target }) => onChange(target.value)} />;
  if (names.length === 1) return <span className="text-xs text-muted">{value}</span>;
  return (
    <Select {...control} onChange={({ target }) => onChange(target.value)}>
      {!names.includes(value) && <option value="">Namespace…</option>}
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </Select>
  );
}

/** Ticks the environments that get the same new resource, in the same pull request. */
export function OtherEnvironments({ model, environments }: { model: FormModel; environments: EnvironmentChoice[] }): ReactNode {
  const { form, state, environment, validation } = model;
  const { others = [] } = model.values;
  const choices = environments.filter(({ name }) => name !== environment.name);
  if (choices.length === 0) return null;
  const own = (validation.resource as Partial<Resource>).metadata?.namespace;
  const hostStaysBehind =
    hostOf(validation.resource as Resource) && choices.some(({ name }) => others.some((each) => each.environment === name));
  return (
    <div
      role="group"
      aria-label="Also create in"
      className="-mx-1 mt-2 flex max-h-36 min-h-9 flex-wrap overflow-y-auto px-1 items-center gap-x-4 gap-y-1.5"
    >
      <span className="text-muted">Also create in</span>
      {choices.map((choice) => {
        const ticked = others.find((each) => each.environment === choice.name);
        const set = (...entry: typeof others): void => state.setValue("others", [...others.filter((each) => each !== ticked), ...entry]);
        return (
          <div key={choice.name} className="flex items-center gap-2">
            <label className="flex cursor-pointer items-center gap-1.5 py-1 font-medium">
              <input
                type="checkbox"
                className="size-4"
                checked={ticked !== undefined}
                onChange={() => (ticked ? set() : set({ environment: choice.name }))}
              />
              {choice.name}
            </label>
            {ticked && form.namespaced && (
              <NamespaceChoice
                choice={choice}
                value={ticked.namespace ?? matchingNamespace(own, environment.name, choice) ?? ""}
                onChange={(namespace) => set({ environment: choice.name, namespace })}
              />
            )}
          </div>
        );
      })}
      {hostStaysBehind && (
        <p role="status" className="basis-full text-xs text-muted">
          The host is only for {environment.name}. Once the service exists in the others, edit it there to give it a host of its own.
        </p>
      )}
    </div>
  );
}
