import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { z } from "zod";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import { toPortalError, rateLimited, statusOf } from "./errors";
import type { Identity } from "./identity";
import { octokitFor, type TransportOptions } from "./transport";

export interface ApiCall<Data> {
  /** What the call does, worded to complete "GitHub refused to …". */
  task: string;
  /** The route in Octokit's syntax. `{owner}` and `{repo}` are filled in automatically. */
  route: string;
  params?: Record<string, unknown>;
  schema: z.ZodType<Data>;
}

/** A client for the forge's REST API. It validates responses, and turns failures into errors that say what to do. */
export interface Client {
  call<Data>(call: ApiCall<Data>): Promise<Data>;
  page<Item>(call: ApiCall<Item[]>, page: number): Promise<{ items: Item[]; more: boolean }>;
  all<Item>(call: ApiCall<Item[]>): Promise<Item[]>;
}

export interface ClientOptions extends TransportOptions {
  /** The pause between writes. GitHub asks for a second; Gitea needs none. */
  writeGapMs?: number;
}

const maxQueuedWrites = 30;

export function createClient(settings: RepositorySettings, identity: Identity, options: ClientOptions): Client {
  const octokit = new (octokitFor(settings, options))();
  const [owner, repo] = settings.name.split("/");
  const { writeGapMs = settings.forge === "github" ? 1000 : 0 } = options;
  const pageSize = settings.forge === "github" ? { per_page: 100 } : { limit: 50 };
  const reads = pLimit(10);
  const writes = pLimit(1);
  let nextWriteAt = 0;

  async function sendWithToken({ route, params }: ApiCall<unknown>): ReturnType<typeof octokit.request> {
    const repository = route.includes("{owner}") ? { owner, repo } : {};
    const sendWith = (token: string): ReturnType<typeof octokit.request> =>
      octokit.request(route, { ...repository, ...params, headers: { authorization: `token ${token}` } });
    const token = await identity.token();
    return sendWith(token).catch(async (error: unknown) => {
      if (statusOf(error) === 401 && identity.renew(token)) return sendWith(await identity.token());
      throw error;
    });
  }

  function throttled(call: ApiCall<unknown>): ReturnType<typeof octokit.request> {
    if (call.route.startsWith("GET ") || writeGapMs === 0) return reads(() => sendWithToken(call));
    if (writes.pendingCount >= maxQueuedWrites) throw rateLimited(settings, Math.ceil((writes.pendingCount * writeGapMs) / 1000));
    return writes(async () => {
      await sleep(Math.max(0, nextWriteAt - Date.now()));
      nextWriteAt = Date.now() + writeGapMs;
      return sendWithToken(call);
    });
  }

  async function send<Data>(call: ApiCall<Data>): Promise<{ data: Data; hasNextLink: boolean; total: number }> {
    try {
      const { data, headers } = await throttled(call);
      return {
        data: call.schema.parse(data),
        hasNextLink: /rel="next"/.test(headers.link ?? ""),
        total: Number(headers["x-total-count"] ?? 0),
      };
    } catch (error) {
      throw toPortalError(error, call.task, settings);
    }
  }

  const paged = <Item>(call: ApiCall<Item[]>, page: number): ApiCall<Item[]> => ({
    ...call,
    params: { ...call.params, ...pageSize, page },
  });

  return {
    call: async (call) => (await send(call)).data,
    async page(call, page) {
      const { data, hasNextLink } = await send(paged(call, page));
      return { items: data, more: hasNextLink };
    },
    async all<Item>(call: ApiCall<Item[]>) {
      const items: Item[] = [];
      for (let page = 1; ; page++) {
        const { data, hasNextLink, total } = await send(paged(call, page));
        items.push(...data);
        // Some of Gitea's lists have a total count but no Link header.
        if (data.length === 0 || !(hasNextLink || items.length < total)) return items;
      }
    },
  };
}

/** A `catch` handler for calls where a 404 only means that the thing does not exist. */
export function undefinedIfNotFound(error: unknown): undefined {
  if (statusOf(error) === 404) return undefined;
  throw error;
}
