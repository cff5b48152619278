"use client";
import { CloudOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card, Empty } from "@/components/ui/card";
import { Page } from "@/components/ui/page";

interface ProblemPageProps {
  cause: string;
  remedy?: string;
  /** The page tries again by itself at this interval. */
  retryAfterSeconds?: number;
}

export function ProblemPage({ cause, remedy, retryAfterSeconds }: ProblemPageProps): ReactNode {
  const router = useRouter();
  useEffect(() => {
    if (!retryAfterSeconds) return;
    const timer = setInterval(() => router.refresh(), retryAfterSeconds * 1000);
    return () => clearInterval(timer);
  }, [retryAfterSeconds, router]);
  return (
    <Page title="Not available">
      <Card>
        <Empty icon={CloudOff} title={cause} action={<Button onClick={() => location.reload()}>Try again</Button>}>
          {remedy}
        </Empty>
      </Card>
    </Page>
  );
}
