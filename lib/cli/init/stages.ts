// What names say about the order in which changes travel.
/** In the order in which changes usually travel. */
const stages = [
  /^(local|sandbox|sbox|dev|develop|development)$/,
  /^(test|testing|qa|int|integration|perftest|load)$/,
  /^(stage|staging|stg|uat|aat|preprod|nonprod|canary)$/,
  /^(prod|production|prd|live)$/,
];

/** The word of a name that stands for a stage. */
export function stageWordOf(text: string): string | undefined {
  const words = text
    .toLowerCase()
    .replace(/(pre|non)-prod/, "$1prod")
    .split(/[^a-z]+/);
  return stages.map((stage) => words.find((word) => stage.test(word))).find(Boolean);
}

/** The position in `stages` of the stage that a name suggests, or -1 if it suggests none. */
export function stageOf(text: string): number {
  return stages.findIndex((stage) => stage.test(stageWordOf(text) ?? ""));
}

/** Gives each a valid name of its own, and puts them in promotion order. */
export function inPromotionOrder<Named extends { name: string }>(drafts: Named[]): Named[] {
  const taken = new Set<string>();
  const named = drafts.map((draft) => {
    const base =
      draft.name
        .replace(/[^\w.-]+/g, "-")
        .slice(0, 58)
        .replace(/^[\W_]+|[\W_]+$/g, "") || "default";
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return { ...draft, name };
  });
  // An environment with no known stage goes just before staging, because changes neither start nor end there.
  const rank = ({ name }: Named): number => (stageOf(name) < 0 ? 1.5 : stageOf(name) - Number(/^(local|sandbox|sbox)$/.test(name)) / 2);
  return named.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}
