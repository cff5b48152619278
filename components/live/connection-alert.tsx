import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import type { Live } from "./use-live";

export function ConnectionAlert({ live }: { live: Live<unknown> }): ReactNode {
  if (live.problem)
    return (
      <Alert tone="warn" title={live.problem.detail}>
        This page shows how it last looked.
      </Alert>
    );
  if (!live.stale) return null;
  return (
    <Alert tone="warn" title="This page is stale: the connection to the portal is lost.">
      It reconnects by itself.
    </Alert>
  );
}
