import type { ReactNode } from "react";
import type { Action } from "@/lib/model/change-request";

const actionWords: Record<Action, string> = {
  create: "Create",
  update: "Update",
  delete: "Delete",
  promote: "Promote",
  rollback: "Roll back",
};
const prepositions: Record<Action, string> = { create: "in", update: "in", delete: "from", promote: "to", rollback: "in" };

export interface Named {
  action: Action;
  environment: string;
  target: { kind: string; name: string };
}

export function itemInWords({ action, environment, target }: Named): string {
  return `${actionWords[action]} ${target.kind === "Microservice" ? "" : `${target.kind} `}${target.name} ${prepositions[action]} ${environment}`;
}

export function ItemName({ item: { action, environment, target } }: { item: Named }): ReactNode {
  return (
    <span className="min-w-0 text-muted wrap-anywhere *:font-medium *:text-ink">
      {actionWords[action]} {target.kind !== "Microservice" && `${target.kind} `}
      <span>{target.name}</span> {prepositions[action]} <span>{environment}</span>
    </span>
  );
}
