import type { ResourceAddress } from "./links";

/** Something that a page shows or offers only to a user who may. */
export type Right =
  | ({ to: "list" | "propose" } & Omit<ResourceAddress, "name">)
  /** To the next environment. */
  | ({ to: "promote" } & ResourceAddress)
  /** In any environment and namespace. */
  | { to: "create"; group: string; kind: string };

/** `allowed` is absent while the cluster has not said. */
export interface CheckedRight {
  right: Right;
  allowed?: boolean;
}

/** The most rights that one page follows. */
export const mostRights = 1_000;
