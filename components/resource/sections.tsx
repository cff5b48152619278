import clsx from "clsx";
import { Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Card, CardNote, Tag } from "@/components/ui/card";
import { CopyButton } from "@/components/ui/copy-button";
import { ExternalLink } from "@/components/ui/link";
import { Age } from "@/components/ui/time";
import type { ResourceDetail } from "@/lib/model/status";

interface SectionProps {
  resource: ResourceDetail;
}

export function Conditions({ resource: { conditions, generation, observedGeneration } }: SectionProps): ReactNode {
  return (
    <Card title="Conditions">
      {conditions.length === 0 && <CardNote>No controller has reported any.</CardNote>}
      <ul className="divide-y">
        {conditions.map((condition, index) => {
          const about = condition.observedGeneration ?? observedGeneration;
          return (
            <li key={index} className="flex flex-wrap items-baseline gap-x-3 gap-y-0.5 px-4 py-2.5">
              <span className="flex min-w-40 items-baseline justify-between gap-2 font-medium">
                {condition.type} <Tag>{condition.status}</Tag>
              </span>
              <span className="min-w-0 flex-1 basis-56 text-xs wrap-anywhere text-muted">
                {about !== undefined && generation !== undefined && about < generation && (
                  <Tag className="mr-2 text-warn!">About an older version</Tag>
                )}
                <span className="mr-1 font-medium text-ink">{condition.reason}</span> {condition.message}
              </span>
              <Age at={condition.lastTransitionTime} className="text-xs text-muted" />
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

export function Events({ resource: { events } }: SectionProps): ReactNode {
  return (
    <Card title="Events">
      {events.length === 0 && <CardNote>None lately. Clusters keep events for about an hour.</CardNote>}
      <ul className="divide-y">
        {events.map(({ type, reason, message, object, count, at }, index) => {
          const Icon = type === "Warning" ? TriangleAlert : Info;
          return (
            <li key={index} className="flex gap-2.5 px-4 py-2 text-xs">
              <Icon
                aria-label={type}
                role="img"
                className={clsx("mt-px size-3.5 shrink-0", type === "Warning" ? "text-warn" : "text-muted")}
              />
              <div className="min-w-0 flex-1 wrap-anywhere">
                <p>{message}</p>
                <p className="mt-0.5 text-muted">
                  {reason} · {object}
                  {count > 1 && ` · ${count} times`}
                </p>
              </div>
              <Age at={at} className="shrink-0 text-muted" />
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="pt-1.5 pr-2 pb-3 pl-4 text-xs">
      <dt className="flex items-center justify-between text-muted">
        {label}
        <CopyButton text={text} what={label.toLowerCase()} />
      </dt>
      <dd className="pr-2 font-mono leading-5 wrap-anywhere">{text}</dd>
    </div>
  );
}

export function Details({ resource: { address, columns } }: SectionProps): ReactNode {
  const shown = columns.filter(({ name, value }) => value && !/^(age|ready|phase)$/i.test(name));
  if (!address && shown.length === 0) return null;
  return (
    <Card title="Details">
      <dl className="divide-y">
        {shown.map(({ name, value }) => (
          <div key={name} className="flex justify-between gap-4 px-4 py-2.5 text-xs">
            <dt className="shrink-0 text-muted">{name}</dt>
            <dd className="text-right font-mono wrap-anywhere">{value}</dd>
          </div>
        ))}
        {address?.publicUrl && (
          <div className="space-y-1 px-4 py-2.5 text-xs">
            <dt className="text-muted">Public address</dt>
            <dd className="wrap-anywhere">
              <ExternalLink href={address.publicUrl}>{address.publicUrl}</ExternalLink>
            </dd>
          </div>
        )}
        {address && <Copyable label="Address in the cluster" text={address.url} />}
        {address && <Copyable label="Command to reach it from here" text={address.portForward} />}
      </dl>
    </Card>
  );
}
