"use client";
import { createContext, useContext, type ReactNode } from "react";

const CheckoutContext = createContext<string | undefined>(undefined);

export function CheckoutProvider({ path, children }: { path?: string; children: ReactNode }): ReactNode {
  return <CheckoutContext value={path}>{children}</CheckoutContext>;
}

/** The folder that `slipway serve PATH` shows. There is then no cluster and no forge, so screens offer a patch and claim no health. */
export function useCheckout(): string | undefined {
  return useContext(CheckoutContext);
}
