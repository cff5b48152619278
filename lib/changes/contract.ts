import type { Hint } from "@/lib/forge/webhook";
import type { Change, ChangeDetail, ChangeList, HistoryEntry, Preview, Stage, SubmittedChange, Unchanged } from "@/lib/model/change";
import type { PortalRequest } from "@/lib/model/change-request";
import type { ResourceAddress } from "@/lib/model/links";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { Revision } from "@/lib/model/status";
import type { User } from "@/lib/model/user";

export interface ChangeFilter {
  stage?: Stage;
  environment?: string;
  mine?: boolean;
  resource?: ResourceAddress;
  kind?: string;
  namespace?: string;
  name?: string;
  limit?: number;
  cursor?: string;
}

export type Submission = Unchanged | { change: SubmittedChange; created: boolean };

/** The use cases. Each authorises its user, so no caller can forget to. */
export interface Changes extends Runnable {
  preview(user: User, request: PortalRequest): Promise<Preview>;
  submit(user: User, request: PortalRequest): Promise<Submission>;
  /** Newest first. */
  list(user: User, filter: ChangeFilter): Promise<ChangeList>;
  /** Throws `not-found`, also where the user may not see it. */
  get(user: User, id: number): Promise<ChangeDetail>;
  /** The id of the change that has that record, if it is listed and the user may see it. */
  idOfRecord(user: User, record: string): Promise<number | undefined>;
  withdraw(user: User, id: number): Promise<Change>;
  /** Adds what is known of each revision. They come from `StatusStore.history`, which has authorised the user for the resource. */
  describeRevisions(user: User, address: ResourceAddress, revisions: Revision[]): Promise<HistoryEntry[]>;
  /** Takes what a webhook is about, once its signature has been checked. */
  hint(hint: Hint): void;
  /** Why the forge cannot be followed at the moment. */
  trouble(): string | undefined;
  subscribe(listener: (id?: number) => void): Unsubscribe;
}
