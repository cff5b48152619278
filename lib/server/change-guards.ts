import type { Changes } from "@/lib/changes/contract";
import { previewPatch, type PatchParts } from "@/lib/changes/submit/patch";
import { PortalError } from "@/lib/model/errors";
import type { Repository } from "./repository";

export const noRepository = {
  message: "No repository is connected, so no pull request can be opened.",
  remedy: "The form still checks your values and gives you YAML. To connect one, set SLIPWAY_REPOSITORY and SLIPWAY_FORGE_TOKEN.",
};

export function changesWithoutRepository(): Changes {
  const refuse = (): Promise<never> => Promise.reject(new PortalError("misconfigured", noRepository));
  const miss = (): Promise<never> => Promise.reject(new PortalError("not-found", noRepository));
  return {
    start() {},
    async stop() {},
    preview: refuse,
    submit: refuse,
    list: async () => ({ items: [], total: 0, next: null, stale: false }),
    get: miss,
    idOfRecord: async () => undefined,
    withdraw: miss,
    describeRevisions: async (_user, _address, revisions) => revisions,
    hint() {},
    trouble: () => undefined,
    subscribe: () => () => {},
  };
}

const onlyPatches = {
  message: "This portal shows a local checkout, so it opens no pull request.",
  remedy: "Ask for a dry run, and give its patch to `git apply`.",
};

export function changesInCheckout(parts: PatchParts): Changes {
  return {
    ...changesWithoutRepository(),
    preview: (user, request) => previewPatch(parts, user, request),
    submit: () => Promise.reject(new PortalError("refused", onlyPatches)),
  };
}

/** Until `slipway.yaml` is read, the environments are a placeholder, and nothing may be planned against that. */
export function onceConfigured(changes: Changes, { name, declarations, mirror }: Repository): Changes {
  function requireConfig(): void {
    const definitions = declarations.definitions();
    if (definitions?.config) return;
    if (definitions) throw new PortalError("misconfigured", { message: definitions.configError ?? `${name} has no slipway.yaml.` });
    throw new PortalError("unavailable", {
      message: `${name} has not been read yet.`,
      remedy: mirror.trouble() ?? "Try again in a moment.",
      retryAfterSeconds: 2,
    });
  }
  return {
    ...changes,
    async preview(user, request) {
      requireConfig();
      return changes.preview(user, request);
    },
    async submit(user, request) {
      requireConfig();
      return changes.submit(user, request);
    },
  };
}
