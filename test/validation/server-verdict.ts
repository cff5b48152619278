import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { json } from "node:stream/consumers";
import { parse } from "yaml";
import type { Resource } from "@/lib/model/resource";
import type { TestControlPlane } from "@/test/support/control-plane";

export interface Cause {
  field?: string;
  reason?: string;
  message: string;
}

type Answer = Resource & { message: string; details?: { causes?: Cause[] } };

function causesOf({ message, details }: Answer): Cause[] {
  if (!message.includes("strict decoding error")) return details?.causes ?? [{ message }];
  return [...message.matchAll(/unknown field "(.*?)"(?=, unknown|$)/gs)].map(([text, field]) => ({
    field,
    reason: "UnknownField",
    message: text,
  }));
}

/** Strict dry runs over kept-alive connections, with the warnings that only the headers carry. */
export function connectForDryRuns({ url, kubeconfig }: TestControlPlane) {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  const agent = new Agent({ ca: atob(clusters[0].cluster["certificate-authority-data"]), keepAlive: true });
  const authorization = `Bearer ${users[0].user.token}`;

  async function dryRun(method: string, path: string, body?: unknown) {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const contentType = method === "PATCH" ? "application/merge-patch+json" : "application/json";
      const options = { method, agent, headers: { authorization, "content-type": contentType }, signal: AbortSignal.timeout(60_000) };
      request(`${url}${path}?dryRun=All&fieldValidation=Strict`, options, resolve).on("error", reject).end(JSON.stringify(body));
    });
    const answer = (await json(response)) as Answer;
    const warnings = (response.headersDistinct.warning ?? []).map((header) => {
      return Buffer.from(header, "latin1")
        .toString()
        .replace(/^299 - "(.*)"$/, "$1")
        .replace(/\\(.)/g, "$1");
    });
    return { errors: response.statusCode! < 300 ? [] : causesOf(answer), warnings, object: answer };
  }

  return { dryRun, close: () => agent.destroy() };
}
