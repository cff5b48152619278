import type { ReactNode } from "react";
import { StageStatus } from "@/components/changes/change-rows";
import { FilePath } from "@/components/ui/file-path";
import { ExternalLink, TextLink } from "@/components/ui/link";
import { Status } from "@/components/ui/status";
import type { Change } from "@/lib/model/change";
import { changePath } from "@/lib/model/links";
import type { FieldSource, ResourceDetail } from "@/lib/model/status";

function Fact({ label, headline, children }: { label: string; headline: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 bg-surface px-4 py-3">
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="mt-1 text-base">
        <span role="status" aria-label={label} className="flex">
          {headline}
        </span>
      </dd>
      <dd className="mt-1 text-xs wrap-anywhere text-muted">{children}</dd>
    </div>
  );
}

function syncOf({ declared, health, drifted, unmanaged, comparing }: ResourceDetail): Parameters<typeof Status>[0] {
  if (unmanaged) return { name: "out-of-sync", word: "Not in Git" };
  if (health === "missing") return { name: "out-of-sync", word: "Not in the cluster" };
  if (drifted) return { name: "out-of-sync", word: "Differs from Git" };
  if (comparing) return { name: "unknown", word: "Comparing with Git" };
  return declared ? { name: "passed", word: "Matches Git" } : { name: "unknown" };
}

/** The manifest comes last, and is left out if other files decide every field. */
export function Sources({ sources }: { sources: FieldSource[] }): ReactNode {
  if (sources.length === 1) return <FilePath path={sources[0]!.file} />;
  return sources.map(({ file, fields }) => {
    const names = fields.map((field) => field.replace(/^spec\./, ""));
    return (
      names.length > 0 && (
        <span key={file} className="mb-1 block">
          <span className="text-ink">{names.length > 3 ? `${names.length} fields` : names.join(", ")}</span> from
          <FilePath path={file} />
        </span>
      )
    );
  });
}

/** Health, sync and the last change are shown separately, because none of them implies another. */
export function Summary({ resource, lastChange, stale }: { resource: ResourceDetail; lastChange?: Change; stale: boolean }): ReactNode {
  const { syncer, version, declared, createdAt, health } = resource;
  const neverSeen = !createdAt && health !== "missing";
  return (
    <dl className="grid gap-px overflow-clip rounded-lg border bg-line md:grid-cols-3">
      <Fact label="Health" headline={<Status name={health} stale={stale} />}>
        {version && (
          <>
            Version <code className="text-ink">{version}</code>
          </>
        )}
      </Fact>
      <Fact label="Sync" headline={<Status {...(neverSeen ? { name: "unknown" } : syncOf(resource))} stale={stale} />}>
        {declared?.sources && <Sources sources={declared.sources} />}
        {syncer && (
          <span className="mt-1 flex flex-wrap items-center gap-x-2">
            <ExternalLink href={syncer.url}>
              {syncer.tool}: {syncer.name}
            </ExternalLink>
            <Status name={syncer.state} stale={stale} />
            {!syncer.automatic && <span>Sync is manual.</span>}
            {syncer.message}
          </span>
        )}
      </Fact>
      <Fact
        label="Last change"
        headline={lastChange ? <StageStatus change={lastChange} stale={stale} /> : <span className="text-muted">None yet</span>}
      >
        {lastChange ? (
          <TextLink href={changePath(lastChange.id)}>
            #{lastChange.id} {lastChange.title}
          </TextLink>
        ) : (
          "Nothing has been proposed for it through the portal."
        )}
      </Fact>
    </dl>
  );
}
