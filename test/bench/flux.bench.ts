// Compares what Slipway renders from public repositories with what `flux build` makes of them, from each entry point down.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deepEqual } from "fast-equals";
import { draftConfig } from "@/lib/cli/init/draft";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { withValue } from "@/lib/manifests/edit";
import { readManifests } from "@/lib/manifests/read";
import { fieldChanges } from "@/lib/model/merge-patch";
import { keyOf, refOf, type Resource } from "@/lib/model/resource";
import { renderCheckout } from "@/lib/render/checkout";
import type { Sync } from "@/lib/render/source";
import { inCheckoutOf } from "@/test/support/clones";
import { fluxBuild } from "@/test/support/flux";
import { report } from "./report";

const work = mkdtempSync(join(tmpdir(), "slipway-bench-"));

for (const name of ["onedr0p/home-ops", "hmcts/sds-flux-config"]) {
  await inCheckoutOf(name, async (checkout) => {
    const { documents, index } = await renderCheckout(checkout, { config: parsePlatformConfig((await draftConfig(checkout))!) });
    const roots = index.environments.flatMap((each) => [...each.roots.values()]);
    const counts = { builds: 0, resources: 0, different: 0, unknownFields: 0, notRendered: 0 };
    /** Flux's own output says what each child is. Only where its parent cannot be built does Slipway's word count. */
    const fromFlux = new Map<string, Resource>();
    const idOf = (cluster: string, resource: Resource) => `${cluster} ${keyOf(refOf(resource))}`;

    function objectOf({ cluster, declaration }: Sync) {
      const { ref, file } = declaration!;
      const isIt = (resource: Resource) => resource.kind === ref.kind && resource.metadata.name === ref.name;
      const written = () =>
        readManifests(readFileSync(join(checkout, file), "utf8"))
          .documents.map(({ value }) => value as Resource)
          .find(isIt);
      return (
        fromFlux.get(`${cluster} ${keyOf(ref)}`) ??
        documents.find((each) => each.cluster === cluster && isIt(each.resource))?.resource ??
        written()!
      );
    }

    // Discovery lists a parent before its children.
    for (const sync of index.discovery.syncs) {
      const root = roots.find(({ source }) => source.sync === sync);
      if (!root || root.units.some(({ failure }) => failure)) {
        counts.notRendered += Number(root !== undefined);
        continue;
      }
      const object = objectOf(sync);
      // Without a cluster, `flux build` skips `substituteFrom`.
      const postBuild =
        sync.variableSources && Object.keys(sync.variableSources).length > 0
          ? { substitute: sync.variables!.values }
          : object.spec!.postBuild;
      const built = await fluxBuild(checkout, { ...object, spec: { ...object.spec, postBuild } }, work);
      for (const resource of built) fromFlux.set(idOf(sync.cluster, resource), resource);
      const ours = new Map(root.units.flatMap(({ resources }) => resources).map((each) => [keyOf(refOf(each.resource)), each]));
      counts.builds++;
      for (const key of new Set([...ours.keys(), ...built.map((each) => keyOf(refOf(each)))])) {
        const { resource, unknownFields = [] } = ours.get(key) ?? {};
        // Flux hides the values of a Secret that SOPS encrypts.
        const skipped = [...unknownFields, ...(key.startsWith("/Secret/") ? [["data"], ["stringData"], ["sops"]] : [])];
        const [mine, theirs] = [resource, built.find((each) => keyOf(refOf(each)) === key)].map((side) =>
          skipped.reduceRight((left, path) => withValue(left, path, undefined), side as never),
        );
        counts.resources++;
        counts.unknownFields += unknownFields.length;
        if (!deepEqual(mine, theirs) && counts.different++ < 10)
          console.log(`differs: ${key} in ${sync.path}`, JSON.stringify(fieldChanges(theirs, mine)).slice(0, 400));
      }
    }
    const detail = `of ${counts.resources} in ${counts.builds} builds; ${counts.unknownFields} fields take a value from outside Git, and ${counts.notRendered} Kustomizations are not rendered`;
    report(`resources that differ from flux build, ${name}`, counts.different, { atMost: 0 }, detail);
  });
}
rmSync(work, { recursive: true });
