import { BookOpen, LibraryBig, Plus } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { withQuery } from "@/components/api";
import { FollowCatalog } from "@/components/catalog/follow-catalog";
import { FollowRights } from "@/components/live/follow-rights";
import { apiVersionIn, catalogRevision, descriptionOf, nameOf } from "@/lib/server/pages/offered-kinds";
import { nounOf } from "@/lib/fields/wording";
import { ButtonLink } from "@/components/ui/button";
import { Card, Empty, Tag } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import type { OfferedKind } from "@/lib/catalog/contract";
import { isHelmValues } from "@/lib/model/helm-values";
import { hasSchema } from "@/lib/model/kind-schema";
import { portal } from "@/lib/server/current";
import { kindsToCreate } from "@/lib/server/pages/allowed-actions";
import { requireUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: "Catalog" };

function KindCard({ kind, mayCreate }: { kind: OfferedKind; mayCreate: boolean }): ReactNode {
  const name = nameOf(kind);
  const { presets } = kind.hints;
  return (
    <li className="flex min-w-0 flex-col gap-3 rounded-lg border bg-surface p-4">
      <div>
        <div className="flex items-baseline justify-between gap-2">
          <h2 className="text-base font-semibold wrap-anywhere">{kind.title}</h2>
          <span className="flex shrink-0 gap-1.5">
            {!kind.namespaced && <Tag>Cluster-wide</Tag>}
            {!hasSchema(kind) && !isHelmValues(kind) && <Tag className="text-warn!">Unchecked</Tag>}
          </span>
        </div>
        <p className="mt-0.5 font-mono text-xs text-muted wrap-anywhere">
          {kind.kind} · {apiVersionIn(kind, kind.version)}
        </p>
      </div>
      <p className="flex-1 text-muted">
        {descriptionOf(kind) || (!hasSchema(kind) && "No schema was found for it, so its form is a YAML editor.")}
      </p>
      {mayCreate && presets.length > 0 && (
        <p className="flex flex-wrap gap-x-3 gap-y-1.5 text-xs text-muted">
          Start from
          {presets.map((preset) => (
            <TextLink key={preset.name} title={preset.description} href={withQuery("/new", { kind: name, preset: preset.name })}>
              {preset.name}
            </TextLink>
          ))}
        </p>
      )}
      <div className="flex flex-wrap gap-2">
        {mayCreate && (
          <ButtonLink href={withQuery("/new", { kind: name })}>
            <Plus />
            New {nounOf(kind)}
          </ButtonLink>
        )}
        {hasSchema(kind) && (
          <ButtonLink href={`/catalog/${name}`} variant="ghost">
            <BookOpen />
            Fields<span className="sr-only"> of {kind.title}</span>
          </ButtonLink>
        )}
      </div>
    </li>
  );
}

export default async function CatalogPage(): Promise<ReactNode> {
  const user = await requireUser();
  const kinds = portal().catalog.kinds();
  const { creatable, rights } = await kindsToCreate(portal(), user, kinds);
  return (
    <Page title="Catalog" subtitle="What you can ask the platform for.">
      <FollowCatalog revision={catalogRevision()} />
      <FollowRights rights={rights} />
      {kinds.length > 0 ? (
        <ul className="grid gap-4 sm:grid-cols-2 xl:grid-cols-3">
          {kinds.map((kind) => (
            <KindCard key={nameOf(kind)} kind={kind} mayCreate={creatable.includes(kind)} />
          ))}
        </ul>
      ) : (
        <Card>
          <Empty icon={LibraryBig} title="Nothing is on offer yet">
            List a kind, such as Deployment.apps, under kinds in slipway.yaml.
          </Empty>
        </Card>
      )}
    </Page>
  );
}
