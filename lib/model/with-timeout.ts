/** The work's answer or, if that takes longer than `ms`, the fallback. The work goes on. */
export function withTimeout<Value>(ms: number, work: Promise<Value>, fallback: Value): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, fallback);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
