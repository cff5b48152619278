import { isMicroservice } from "@/lib/model/microservice";
import { isJsonObject, type Resource } from "@/lib/model/resource";

function variableNames({ spec }: Resource): string[] {
  return [spec?.env, spec?.secretEnv].flatMap((variables) => (isJsonObject(variables) ? Object.keys(variables) : []));
}

/** A promotion carries only the image, and a new image may need a variable that was added where it came from. */
export function variablesLeftBehind(source: Resource, destination: Resource): string[] {
  if (!isMicroservice(source)) return [];
  const present = variableNames(destination);
  return [...new Set(variableNames(source))].filter((name) => !present.includes(name)).sort();
}
