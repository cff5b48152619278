import { GitCommitHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { StageStatus } from "@/components/changes/change-rows";
import { FilePath } from "@/components/ui/file-path";
import { ExternalLink, TextLink } from "@/components/ui/link";
import { Status } from "@/components/ui/status";
import { changePath } from "@/lib/model/links";
import type { FieldSource, ResourceDetail } from "@/lib/model/status";
import type { LastChange } from "./last-change";
import { Byline } from "./revision";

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

interface LastChangeProps {
  last?: LastChange;
  /** The resource's history has been read, or has failed to be. */
  isRead: boolean;
  stale: boolean;
}

function LastChangeFact({ last, isRead, stale }: LastChangeProps): ReactNode {
  if (last?.change)
    return (
      <Fact label="Last change" headline={<StageStatus change={last.change} stale={stale} />}>
        <TextLink href={changePath(last.change.id)}>
          #{last.change.id} {last.change.title}
        </TextLink>
      </Fact>
    );
  if (!last) return <Fact label="Last change" headline={<span className="text-muted">{isRead ? "None known" : "Reading Git"}</span>} />;
  const headline = (
    <span className="inline-flex items-center gap-1.5 font-medium">
      <GitCommitHorizontal className="size-[1.15em] shrink-0 text-muted" />
      Commit on main
    </span>
  );
  return (
    <Fact label="Last change" headline={headline}>
      <span className="line-clamp-2 text-ink">{last.commit.title}</span>
      <Byline revision={last.commit} />
    </Fact>
  );
}

/** Health, sync and the last change are shown separately, because none of them implies another. */
export function Summary({ resource, last, isRead, stale }: { resource: ResourceDetail } & LastChangeProps): ReactNode {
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
      <LastChangeFact last={last} isRead={isRead} stale={stale} />
    </dl>
  );
}
