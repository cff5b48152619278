import { Plus, SearchX } from "lucide-react";
import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { withQuery } from "@/components/api";
import { depthThatFits, FieldReference } from "@/components/catalog/field-reference";
import { FollowCatalog } from "@/components/catalog/follow-catalog";
import { FollowRights } from "@/components/live/follow-rights";
import { apiVersionIn, catalogRevision, descriptionOf, kindNamed, nameOf, versionNamed } from "@/lib/server/pages/offered-kinds";
import { nounOf } from "@/lib/fields/wording";
import { ButtonLink } from "@/components/ui/button";
import { Card, CardNote, Empty } from "@/components/ui/card";
import { Input } from "@/components/ui/input";
import { Page } from "@/components/ui/page";
import { fieldsIn } from "@/lib/fields/field";
import { hasSchema } from "@/lib/model/kind-schema";
import { portal } from "@/lib/server/current";
import { kindsToCreate } from "@/lib/server/pages/allowed-actions";
import { referenceFields } from "@/lib/server/pages/field-reference";
import { queryOf, type SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

const maxResults = 50;

interface Props {
  params: Promise<{ kind: string }>;
  searchParams: SearchParams;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `${(await params).kind} fields` };
}

export default async function ReferencePage({ params, searchParams }: Props): Promise<ReactNode> {
  const user = await requireUser();
  const { version: versionName, field: fieldId, q = "" } = await queryOf(searchParams);
  const kind = kindNamed((await params).kind) ?? notFound();
  const version = versionName ? (versionNamed(kind, versionName) ?? notFound()) : kind.version;
  const hrefTo = (query: object): string => withQuery(`/catalog/${nameOf(kind)}`, { version: versionName, ...query });

  const { fields, chosen, ancestors } = referenceFields(kind, version, fieldId, q) ?? notFound();
  const shown = q ? fields.slice(0, maxResults) : fields;
  const above = ancestors.map(({ key, id }) => ({ label: key, href: hrefTo({ field: id }) }));
  const { creatable, rights } = await kindsToCreate(portal(), user, [kind]);

  return (
    <Page
      title={chosen?.label ?? kind.title}
      trail={[{ label: "Catalog", href: "/catalog" }, ...(chosen ? [{ label: kind.title, href: hrefTo({}) }, ...above] : [])]}
      subtitle={!chosen && descriptionOf(kind)}
      actions={
        creatable.length > 0 && (
          <ButtonLink href={withQuery("/new", { kind: nameOf(kind), version: versionName })} variant="primary">
            <Plus />
            New {nounOf(kind)}
          </ButtonLink>
        )
      }
    >
      <FollowCatalog revision={catalogRevision()} />
      <FollowRights rights={rights} />
      <Card>
        <div className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-2.5">
          <code className="text-xs text-muted wrap-anywhere">
            {kind.kind} · {apiVersionIn(kind, version)}
          </code>
          {kind.versions
            .filter((each) => each.name !== version.name)
            .map(({ name }) => (
              <ButtonLink key={name} size="small" href={hrefTo({ version: name })}>
                {name}
              </ButtonLink>
            ))}
          <form role="search" className="ml-auto w-full sm:w-64">
            {versionName && <input type="hidden" name="version" value={versionName} />}
            <Input key={q} type="search" name="q" defaultValue={q} aria-label="Find a field" placeholder="Find a field" className="h-8!" />
          </form>
        </div>
        {!hasSchema(kind) && (
          <CardNote>No schema was found for {kind.kind}. Add its CRD to a crds folder, or run `slipway schema`.</CardNote>
        )}
        {q && fields.length === 0 && (
          <Empty icon={SearchX} title="No field matches">
            Try fewer words.
          </Empty>
        )}
        <ul>
          <FieldReference
            fields={shown}
            depth={q ? 1 : 1 + depthThatFits(fields.flatMap(fieldsIn))}
            hrefOf={({ id }) => hrefTo({ field: id })}
          />
        </ul>
        {fields.length > shown.length && <CardNote>{fields.length - shown.length} more. Add a word to narrow them down.</CardNote>}
      </Card>
    </Page>
  );
}
