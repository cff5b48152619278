export type Unsubscribe = () => void;

/** The part of pino that the project uses. */
export type Log = Record<"debug" | "info" | "warn" | "error", (facts: object, message: string) => void>;

/** A long-lived part. `start` does not wait for outside systems, and the part recovers from failures by itself until it is stopped. */
export interface Runnable {
  start(): void;
  stop(): Promise<void>;
}

export interface Emitter<Event> {
  subscribe(listener: (event: Event) => void): Unsubscribe;
  emit(event: Event): void;
}

export function createEmitter<Event = void>(): Emitter<Event> {
  const listeners = new Set<(event: Event) => void>();
  return {
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    emit(event) {
      for (const listener of [...listeners]) listener(event);
    },
  };
}

export function nextEvent<Event>({ subscribe }: Emitter<Event>): Promise<Event> {
  return new Promise((resolve) => {
    const unsubscribe = subscribe((event) => {
      unsubscribe();
      resolve(event);
    });
  });
}
