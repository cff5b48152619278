"use client";
import type { ReactNode } from "react";
import { Dialog } from "@/components/ui/dialog";
import { ProposalForm, type ProposalFormProps } from "./proposal-form";

export function ProposalDialog({
  title,
  onClose,
  ...form
}: Omit<ProposalFormProps, "onCancel"> & { title: string; onClose(): void }): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <ProposalForm {...form} onCancel={onClose} />
    </Dialog>
  );
}
