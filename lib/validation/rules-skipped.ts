import { wholeResource, type FieldError } from "@/lib/model/verdict";

const message =
  "Invalid value: null: some validation rules were not checked because the object was invalid; " +
  "correct the existing errors to complete validation";

export function rulesSkippedNotice(): FieldError {
  return {
    field: wholeResource,
    reason: "FieldValueInvalid",
    message,
    path: [],
    plain: "More rules are checked once the other errors are fixed.",
  };
}

/**
 * The API server lists this notice among the errors.
 * It names nothing to fix and always comes with another error, so a form can hide it.
 */
export function isRulesSkippedNotice(error: Pick<FieldError, "message">): boolean {
  return error.message === message;
}
