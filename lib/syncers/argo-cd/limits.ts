const maxApplications = 50_000;
const maxTextLength = 1024 * 1024;
export const maxNesting = 100;
/** A step is one operation of a template, one path compared or eight characters of output. A plain Application takes about 100. */
const maxSteps = 20_000_000;

/** Its message ends a sentence that starts "… cannot be expanded, because". */
export class ExpansionError extends Error {}

export function fail(reason: string): never {
  throw new ExpansionError(reason);
}

export function checkLength(length: number): void {
  if (length > maxTextLength) fail("a template gives more than 1 MiB of text, which is the most that Slipway allows");
}

export function checkCount(count: number): void {
  if (count > maxApplications) fail("the set gives more than 50,000 Applications, which is the most that Slipway reads");
}

/** Bounds the work for one ApplicationSet. */
export class Budget {
  private steps = 0;

  get isSpent(): boolean {
    return this.steps > maxSteps;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.isSpent) fail("the set takes more than 20 million steps, which is the most that Slipway allows");
  }

  spendOnText(length: number): void {
    checkLength(length);
    this.spend(length / 8);
  }

  renew(): void {
    this.steps = 0;
  }
}
