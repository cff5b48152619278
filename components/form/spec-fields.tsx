import { useMemo, type ReactNode } from "react";
import { childOf, fits, type Group } from "@/lib/fields/field";
import { findingsWithin, type Finding } from "@/lib/fields/findings";
import { namePath, namespacePath, ownerPath } from "@/lib/fields/form";
import { allFields } from "@/lib/fields/search";
import { isWithin, withValue } from "@/lib/fields/values";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import { FieldSearch } from "./field-search";
import { isProminent, OptionalRows, Rows, rowsOf, UnknownFields } from "./fields/group-body";
import { useFieldsContext } from "./fields/context";

/** A form with no more fields than this has no search box. */
const maxWithoutSearch = 12;

const sectionClasses = "space-y-3 border-t p-4 sm:px-5";

/** All the fields that `IdentityFields` does not show, with the optional ones last. `spec` and `metadata` get no fold of their own. */
export function SpecFields({ resource, findings }: { resource: JsonObject; findings: Finding[] }): ReactNode {
  const { form, service } = useFieldsContext();
  const { root, lifted } = form;
  const searchable = useMemo(() => allFields(form).length > maxWithoutSearch, [form]) && !service;

  // Fields that are shown elsewhere are removed, so that a fold's summary and error count cover only what is inside it.
  const elsewhere = [namePath, ownerPath, ...(form.namespaced ? [namespacePath] : []), ...lifted.map(({ path }) => path)];
  const rest = elsewhere.reduce(
    (left, path) => (valueAt(left, path) === undefined ? left : withValue(root, left, path, undefined)),
    resource,
  );
  const restFindings = findings.filter((finding) => !elsewhere.some((path) => isWithin(finding.path, path)));

  const flattened = ["spec", "metadata"].flatMap((key) => {
    const field = childOf(root, key);
    return field?.shape === "group" && fits(field, rest[key])
      ? [{ field, path: [key], value: rest[key], findings: findingsWithin(restFindings, [key]) }]
      : [];
  });
  const top = { field: root, path: [], value: rest, findings: restFindings };
  const groups = [...flattened.filter(({ path }) => path[0] === "spec"), top, ...flattened.filter(({ path }) => path[0] === "metadata")];
  const placed = ["apiVersion", "kind", "metadata.name", "metadata.namespace", ...[...flattened, ...lifted].map(({ field }) => field.id)];
  const hasOwn = (group: Group): boolean => group.fields.length === 0 || group.open || group.fields.some(({ id }) => !placed.includes(id));
  const rows = groups
    .flatMap(({ field, path, value, findings: inside }) => rowsOf(field.fields, path, value, inside))
    .filter(
      (row) =>
        !placed.includes(row.field.id) &&
        !(row.value === undefined && service?.unservedFields.some((key) => row.field.id === `spec.${key}`)) &&
        (row.field.shape !== "group" || hasOwn(row.field) || row.findings.length > 0 || row.value === null),
    );
  // Once fields have been lifted out of a required group, the rest of the group goes with the optional fields.
  const isShownFirst = (row: (typeof rows)[number]): boolean => isProminent(row) && !lifted.some(({ path }) => isWithin(path, row.path));
  const first = [
    ...lifted.map(({ field, path }) => ({ field, path, value: valueAt(resource, path), findings: findingsWithin(findings, path) })),
    ...rows.filter(isShownFirst),
  ];

  return (
    <>
      {first.length > 0 && (
        <div className={sectionClasses}>
          <Rows rows={first} />
        </div>
      )}
      <div className={sectionClasses}>
        <div className="flex items-center justify-between gap-4">
          <h2 className="text-xs font-semibold tracking-wide text-muted uppercase">Optional</h2>
          {searchable && <FieldSearch />}
        </div>
        <OptionalRows rows={rows.filter((row) => !isShownFirst(row))} compact={Boolean(service)} />
        {groups.map((group) => (
          <UnknownFields key={group.field.id} {...group} />
        ))}
      </div>
    </>
  );
}
