import type { ReactNode } from "react";
import { YamlPreview } from "@/components/form/yaml-preview";
import { Card } from "@/components/ui/card";
import { CopyButton } from "@/components/ui/copy-button";
import { toYaml } from "@/lib/manifests/write";
import type { JsonObject } from "@/lib/model/resource";
import type { ResourceDetail } from "@/lib/model/status";
import { Sources } from "./summary";

/** With no cluster, what Git declares is all that there is to show. */
export default function DeclaredManifest({ declared }: Pick<ResourceDetail, "declared">): ReactNode {
  if (!declared) return null;
  const text = toYaml(declared.resource as JsonObject);
  return (
    <Card title="As Git declares it" actions={<CopyButton text={text} what="YAML" />}>
      <div className="border-b px-4 py-2.5 text-xs wrap-anywhere text-muted">
        <Sources sources={declared.sources ?? [{ file: declared.file, fields: [] }]} />
      </div>
      <YamlPreview text={text} diagnostics={[]} />
    </Card>
  );
}
