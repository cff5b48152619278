import { BookOpen } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FollowCatalog } from "@/components/catalog/follow-catalog";
import { FollowRights } from "@/components/live/follow-rights";
import { rightsOfForm } from "@/lib/server/pages/allowed-actions";
import { loadFormSetup } from "@/lib/server/pages/form-setup";
import { catalogRevision, descriptionOf, nameOf, resourceNameOf, versionNamed } from "@/lib/server/pages/offered-kinds";
import { isHelmValues } from "@/lib/model/helm-values";
import { hasSchema } from "@/lib/model/kind-schema";
import { nounOf } from "@/lib/fields/wording";
import { ResourceForm } from "@/components/form/resource-form";
import { Unavailable } from "@/components/form/unavailable";
import { withProblems } from "@/app/with-problems";
import { Alert } from "@/components/ui/alert";
import { ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { requestedKind } from "@/lib/server/pages/requested-kind";
import type { SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

const catalogLink = { label: "Catalog", href: "/catalog" };

export async function generateMetadata({ searchParams }: { searchParams: SearchParams }): Promise<Metadata> {
  await requireUser();
  const { kind } = await requestedKind(searchParams);
  return { title: `New ${kind ? nounOf(kind) : "resource"}` };
}

async function NewPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const user = await requireUser();
  const { query, name, kind, version: versionName } = await requestedKind(searchParams);
  const follow = <FollowCatalog revision={catalogRevision()} />;
  const version = kind && (versionName ? versionNamed(kind, versionName) : kind.version);
  if (!kind || !version) {
    return (
      <Page title="New resource" trail={[catalogLink]}>
        {follow}
        <Unavailable title={`${[name ?? "This kind", versionName].join(" ").trim()} is not on offer`} back={catalogLink}>
          The catalog has the kinds and versions that are. The platform team lists them in slipway.yaml.
        </Unavailable>
      </Page>
    );
  }

  if (isHelmValues(kind)) {
    return (
      <Page title="New Helm release" trail={[catalogLink]}>
        <Unavailable title="A Helm release cannot be created here" back={catalogLink}>
          It needs an Argo CD Application. Ask the platform team to add one to Git, and then edit its values here.
        </Unavailable>
      </Page>
    );
  }

  const setup = { ...(await loadFormSetup(user, kind, version)), query: String(query) };
  const reference = hasSchema(kind) && (
    <ButtonLink href={`/catalog/${nameOf(kind)}?version=${version.name}`} variant="ghost" size="small">
      <BookOpen />
      Field reference
    </ButtonLink>
  );
  return (
    <Page title={`New ${nounOf(kind)}`} subtitle={descriptionOf(kind)} actions={reference}>
      {follow}
      <FollowRights rights={rightsOfForm(kind, setup)} />
      {version.deprecated && <Alert tone="warn">{version.deprecationWarning ?? `${kind.group}/${version.name} is deprecated.`}</Alert>}
      {setup.environments.length > 0 ? (
        <ResourceForm key={setup.query} setup={setup} />
      ) : (
        <Unavailable title="You cannot propose this in any environment" back={catalogLink}>
          Ask the platform team for the verb “propose” on {resourceNameOf(kind)} in your namespace.
        </Unavailable>
      )}
    </Page>
  );
}

export default withProblems(NewPage);
