import { posix } from "node:path";
import { readManifests } from "@/lib/manifests/read";
import { PortalError } from "@/lib/model/errors";
import { expandApplicationSet } from "@/lib/syncers/argo-cd/application-set";

export const repoURL = "https://git.example.com/acme/gitops.git";

export const list = (...elements) => ({ list: { elements } });
export const matrix = (...generators) => ({ matrix: { generators } });
export const merge = (mergeKeys, ...generators) => ({ merge: { mergeKeys, generators } });
export const git = (settings) => ({ git: { repoURL, revision: "main", ...settings } });
export const paths = (...patterns) => patterns.map((path) => (path.startsWith("!") ? { path: path.slice(1), exclude: true } : { path }));

/** The set uses Go templates if any of its templates reads a field with a dot. */
export function applicationSet(generators, name, spec = {}, more = {}) {
  const fields = { generators, template: { metadata: { name }, spec }, ...more };
  const goTemplate = /\{\{([^}]*[ (])?\./.test(JSON.stringify(fields));
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "ApplicationSet",
    metadata: { name: "shop", namespace: "argocd" },
    spec: { goTemplate, ...fields },
  };
}

export function expand(set, texts = {}) {
  const files = Object.keys(texts);
  const parentsOf = (path) => (path.includes("/") ? [posix.dirname(path), ...parentsOf(posix.dirname(path))] : []);
  const read = async (path) => {
    const { documents, errors } = readManifests(texts[path]);
    if (errors[0]) throw new PortalError("refused", errors[0]);
    return documents.map(({ value }) => value);
  };
  const repository = { files, directories: [...new Set(files.flatMap(parentsOf))], read };
  return expandApplicationSet(set, { at: async (url) => (url === repoURL ? repository : undefined) });
}
