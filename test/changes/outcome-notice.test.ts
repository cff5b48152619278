import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { ChangeOutcome } from "@/components/changes/change-outcome";
import type { ChangeDetail } from "@/lib/model/change";

function noticeFor(synced: string) {
  const item = { action: "update", stage: "failed", timeline: [{ step: "synced", state: synced }] };
  const change = { ...item, id: 7, cause: "The cause.", canPropose: true, hiddenItems: 0, items: [item, item] } as unknown as ChangeDetail;
  return renderToStaticMarkup(createElement(ChangeOutcome, { change, page: "/" }));
}

test("a failed batch offers a rollback, and hope, only if it reached the cluster", () => {
  expect(noticeFor("done")).toMatch(/can still become ready[^]*Roll back/);
  expect(noticeFor("failed")).not.toMatch(/can still become ready|Roll back/);
});
