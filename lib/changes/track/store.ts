import type { Pull } from "@/lib/forge/contract";
import type { ChangeRecord } from "../record/record";
import { initialState, reduce } from "./reducer";
import type { ChangeHandle, ChangeObservation, ChangeState } from "./state";

const mostClosed = 1_000;

/** The state of every known change. Only the reducer changes it. */
export interface ChangeStore {
  get(id: number): ChangeState | undefined;
  all(): ChangeState[];
  /** The observations apply before anyone sees the change. */
  add(pull: Pull, record: ChangeRecord, observations?: ChangeObservation[]): void;
  remove(id: number): void;
  observe(id: number, observation: ChangeObservation): void;
  /** A handle outlives its change: once the change is removed, it keeps the last state and ignores observations. */
  handleOf(change: ChangeState): ChangeHandle;
}

export function createChangeStore(onChange: (id: number) => void): ChangeStore {
  const changes = new Map<number, ChangeState>();

  function set(change: ChangeState): void {
    if (changes.get(change.pull.number) === change) return;
    changes.set(change.pull.number, change);
    onChange(change.pull.number);
  }

  function observe(id: number, observation: ChangeObservation): void {
    const change = changes.get(id);
    if (change) set(reduce(change, observation));
  }

  function forgetOldest(): void {
    const closed = [...changes.values()].flatMap(({ pull }) => (pull.state === "open" ? [] : [pull.number]));
    for (const id of closed.sort((one, other) => other - one).slice(mostClosed - 1)) changes.delete(id);
  }

  return {
    get: (id) => changes.get(id),
    all: () => [...changes.values()],
    observe,
    add(pull, record, observations = []) {
      if (changes.size >= mostClosed) forgetOldest();
      set(observations.reduce(reduce, initialState(pull, record)));
    },
    remove: (id) => void (changes.delete(id) && onChange(id)),
    handleOf: (change) => ({
      current: () => changes.get(change.pull.number) ?? change,
      observe: (observation) => observe(change.pull.number, observation),
    }),
  };
}
