// Renders units, and notes where each of their resources is from.
import type { Environment } from "@/lib/config/platform-config";
import { explain, isPortalError, PortalError } from "@/lib/model/errors";
import { releaseNameOf } from "../helm/renderer";
import { isUnsupported } from "../input-recorder";
import { generatedNamesIn, withoutHashes } from "../kustomize/generated-names";
import { mainFileOf, originsOfOutputs } from "../origins";
import { renderEach } from "../render";
import type { Groups, Inputs, Output } from "../renderer";
import { clusterOf } from "../source";
import type { Workspace } from "../workspace";
import { stemOf } from "./counterparts";
import type { RenderedResource, Unit, UnitFailure } from "./render-index";

export interface Pending {
  inputs: Inputs;
  /** Filled in once it is rendered. */
  unit: Unit;
}

export function failureOf(error: PortalError): UnitFailure {
  return {
    message: explain(error),
    files: error.facts.files ?? [],
    isTransient: error.code === "unavailable",
    isUnsupported: isUnsupported(error),
  };
}

/** A unit's outputs, each with where it is from. */
export async function renderedFrom(
  workspace: Workspace,
  environment: string,
  inputs: Inputs,
  outputs: Output[],
): Promise<RenderedResource[]> {
  const { source } = inputs;
  const origins = await originsOfOutputs(workspace, inputs, outputs);
  const generatedNames = generatedNamesIn(
    inputs,
    outputs.map(({ resource }) => resource),
  );
  return outputs.map((output) => {
    const { built: _built, ...applied } = output;
    const origin = origins.get(output);
    const { name, namespace = "" } = (origin?.written ?? output.resource).metadata;
    return {
      ...applied,
      environment,
      root: source.path,
      sourceKey: source.key,
      cluster: clusterOf(source),
      syncer: source.sync?.syncer,
      sourceNumber: source.sync?.settingsPath.find((step) => typeof step === "number"),
      wildcard: source.wildcard,
      unit: inputs.path,
      file: origin?.source.path ?? mainFileOf(inputs),
      writtenName: origin ? name : inputs.release ? stemOf(name, environment) : withoutHashes(name, generatedNames),
      writtenNamespace: namespace,
      hasManifest: origin !== undefined,
      releaseName: output.isFromChart ? releaseNameOf(source.sync!) : undefined,
      generatedNames: generatedNames.length > 0 ? generatedNames : undefined,
    };
  });
}

export async function renderPending(workspace: Workspace, environment: Environment, pending: Pending[], groups: Groups): Promise<void> {
  const results = await renderEach(
    workspace,
    pending.map(({ inputs }) => inputs),
    groups,
  );
  const filling = pending.map(async ({ inputs, unit }, index) => {
    const outputs = results[index]!;
    if (isPortalError(outputs)) return void (unit.failure = failureOf(outputs));
    const resources = await renderedFrom(workspace, environment.name, inputs, outputs);
    // A parsed string is a slice that keeps the whole output in memory. Copying it lets that go.
    Object.assign(unit, JSON.parse(JSON.stringify({ files: unit.files, resources })));
  });
  await Promise.all(filling);
}
