import { randomInt } from "node:crypto";

const { SLIPWAY_SEED = "1" } = process.env;
if (!/^(random|\d{1,9})$/.test(SLIPWAY_SEED)) throw new Error('SLIPWAY_SEED must be a whole number of up to nine digits, or "random".');
export const seed = SLIPWAY_SEED === "random" ? randomInt(1e9) : Number(SLIPWAY_SEED);
console.log(`The differential test runs with SLIPWAY_SEED=${seed}`);
