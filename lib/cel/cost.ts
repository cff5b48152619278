// Meters the cost of an evaluation, in the API server's units. Evaluation is synchronous, so one counter can serve every function.

/** The API server's limits for one expression, and for all the expressions of one request. */
export const costLimits = { expression: 1_000_000, request: 10_000_000 };

/** This is not a CelError, so that `||` and `exists` cannot absorb it. */
export class CostExceeded extends Error {
  constructor() {
    super("operation cancelled: actual cost limit exceeded");
  }
}

export interface Budget {
  remaining: number;
}

let spent = 0;

export function spend(cost: number): void {
  if ((spent += cost) > costLimits.expression) throw new CostExceeded();
}

/** Reading text costs a unit for ten characters. */
export function spendOnText(length: number): void {
  spend(Math.floor(length / 10));
}

export function metered<Result>(budget: Budget, evaluate: () => Result): Result {
  const outer = spent;
  spent = 0;
  try {
    return evaluate();
  } finally {
    budget.remaining -= spent;
    spent = outer;
  }
}
