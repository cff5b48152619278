import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { isPortalError } from "@/lib/model/errors";
import { ProblemPage } from "@/components/shell/problem-page";

type Render<Props> = (props: Props) => Promise<ReactNode>;

/** Shows a PortalError's message, which Next.js would hide from the browser. A forbidden page looks the same as one that does not exist. */
export function withProblems<Props>(render: Render<Props>): Render<Props> {
  return (props) =>
    render(props).catch((error: unknown) => {
      if (!isPortalError(error)) throw error;
      if (error.code === "not-found" || error.code === "forbidden") notFound();
      return <ProblemPage cause={error.message} remedy={error.facts.remedy} retryAfterSeconds={error.facts.retryAfterSeconds} />;
    });
}
