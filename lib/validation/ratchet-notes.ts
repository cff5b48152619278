// The API server accepts an unchanged value that the schema now forbids, mostly in silence. Slipway's own checks add a note.
import { deepEqual } from "fast-equals";
import { valueAt } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { isRulesSkippedNotice } from "./rules-skipped";
import type { ValidateSchema } from "./validator";

function withNote(error: FieldError): FieldError {
  return { ...error, plain: `This may stay as it is, but a new value would be refused. ${error.plain}`, ratcheted: true };
}

/** What a creation of the resource would be refused for, and its update is not, was let through because it did not change. */
export function withRatchetNotes(validate: ValidateSchema): ValidateSchema {
  return (resource, previous) => {
    const result = validate(resource, previous);
    if (previous === undefined || !result.request) return result;
    const { errors, warnings } = result.verdict;
    const isExcused = (error: FieldError): boolean => {
      // A rule may treat a creation differently on purpose, and the server itself warns of the rules that it excuses.
      if (error.rule || isRulesSkippedNotice(error) || errors.some(({ field }) => field === error.field)) return false;
      // An old duplicate excuses new ones too.
      const list = error.path.slice(0, -1);
      return error.reason !== "FieldValueDuplicate" || deepEqual(valueAt(resource, list), valueAt(previous, list));
    };
    const notes = validate(resource).verdict.errors.filter(isExcused).map(withNote);
    const all = [
      ...warnings.map((warning) => (warning.rule ? withNote(warning) : warning)),
      // The server says nothing about these, so they have no message of its own.
      ...notes.map((note) => ({ ...note, message: note.plain })),
    ];
    return { ...result, verdict: { ...result.verdict, warnings: all } };
  };
}
