import type { ReactNode } from "react";
import { Tag } from "@/components/ui/card";
import type { ResourceAddress } from "@/lib/model/links";

export function ResourceTitle({ address: { name, environment } }: { address: ResourceAddress }): ReactNode {
  return (
    <span className="flex flex-wrap items-center gap-x-2.5">
      {name} <Tag className="tracking-normal">{environment}</Tag>
    </span>
  );
}
