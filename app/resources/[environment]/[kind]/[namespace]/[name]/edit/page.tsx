import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { FollowCatalog } from "@/components/catalog/follow-catalog";
import { FollowRights } from "@/components/live/follow-rights";
import { rightsHeldAt } from "@/lib/server/pages/allowed-actions";
import { loadFormSetup } from "@/lib/server/pages/form-setup";
import { catalogRevision, isIndexing, resourceNameOf, versionNamed } from "@/lib/server/pages/offered-kinds";
import { ResourceForm } from "@/components/form/resource-form";
import { Unavailable } from "@/components/form/unavailable";
import { withProblems } from "@/app/with-problems";
import { Alert } from "@/components/ui/alert";
import { TextLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { isHelmValues } from "@/lib/model/helm-values";
import { addressOf, resourcePath, type ResourceAddress } from "@/lib/model/links";
import type { CheckedRight } from "@/lib/model/right";
import { versionOf } from "@/lib/model/resource";
import { portal } from "@/lib/server/current";
import { valueConfigMapsOf, withReleaseValues } from "@/lib/server/pages/release-form";
import { requireUser } from "@/lib/server/pages/user";

interface Props {
  params: Promise<Parameters<typeof addressOf>[0]>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { name, environment } = await params;
  return { title: `Edit ${name} in ${environment}` };
}

/** The values of a HelmRelease are often all in a ConfigMap, which has the form for them. */
function ValuesElsewhere({ configMap, mayEdit }: { configMap: ResourceAddress; mayEdit: boolean }): ReactNode {
  return (
    <Alert tone="info">
      It also takes values from the ConfigMap {configMap.name}.{" "}
      {mayEdit ? (
        <TextLink href={`${resourcePath(configMap)}/edit`}>Edit those values</TextLink>
      ) : (
        "You cannot change that here, but a value that you set below takes its place."
      )}
    </Alert>
  );
}

async function EditPage({ params }: Props): Promise<ReactNode> {
  const user = await requireUser();
  const address = addressOf(await params);
  const back = { label: address.name, href: resourcePath(address) };
  const follow = <FollowCatalog revision={catalogRevision()} />;
  const framed = (body: ReactNode, rights: CheckedRight[] = []): ReactNode => (
    <Page title={`Edit ${address.name}`} trail={[{ label: "Services", href: "/" }, back]}>
      {follow}
      <FollowRights rights={rights} />
      {body}
    </Page>
  );
  if (isIndexing())
    return framed(<Alert tone="info">The portal is still reading the repository. The form opens by itself when it is done.</Alert>);

  const { declared, can, partOf } = await portal().status.detail(user, address);
  const kind = portal().catalog.findKind(address.kind, address.group) ?? notFound();
  // An edit stays in the version that Git declares.
  const version = versionNamed(kind, declared && versionOf(declared.resource.apiVersion));
  const ofKind = version && (await loadFormSetup(user, kind, version, address.environment));
  const setup = ofKind && declared && (await withReleaseValues(ofKind, address, declared.resource));
  const elsewhere = await Promise.all(
    (declared ? valueConfigMapsOf(address, declared.resource) : []).map(async (configMap) => {
      const isDeclared = portal().repository?.declarations.get(address.environment, configMap) !== undefined;
      const mayEdit = isDeclared && (await portal().catalog.allows(user, "propose", configMap));
      return <ValuesElsewhere key={`${configMap.name} ${configMap.key}`} configMap={configMap} mayEdit={mayEdit} />;
    }),
  );

  function content(): ReactNode {
    if (partOf)
      return (
        <Unavailable title={`${partOf.name} makes this ${kind.title}`} back={back}>
          Edit that {isHelmValues(partOf) ? "Helm release's values" : partOf.kind} instead.
        </Unavailable>
      );
    if (!declared)
      return (
        <Unavailable title="Git does not declare this" back={back}>
          Only what the repository declares can be edited. If it was merged just now, try again in a moment.
        </Unavailable>
      );
    if (!setup)
      return (
        <Unavailable title={`${declared.resource.apiVersion} is ${kind.crd ? "no longer served" : "not the version on offer"}`} back={back}>
          Move {declared.file} to {kind.version.name} in Git first.
        </Unavailable>
      );
    if (can.propose && setup.environments.length > 0)
      return (
        <>
          {elsewhere}
          <ResourceForm key={back.href} setup={{ ...setup, existing: { address, declared } }} />
        </>
      );
    return (
      <Unavailable title="You cannot propose changes here" back={back}>
        Ask the platform team for the verb “propose” on {resourceNameOf(kind)}.
      </Unavailable>
    );
  }

  return framed(content(), rightsHeldAt(address, can.propose ? ["list", "propose"] : ["list"]));
}

export default withProblems(EditPage);
