// The operator publishes the settings in effect as a ConfigMap, so that the portal's previews use the same ones.
import { parseOperatorSettings, type OperatorSettings } from "@/lib/config/operator-settings";
import { valueAt, type Resource } from "@/lib/model/resource";
import { manager, managerLabel } from "./kinds";

/** The chart's roles name it too. */
export const publishedSettingsName = "slipway-settings-in-effect";
const key = "settings.json";

/** It has every default written out, so a portal of another release reads the same values. */
export function configMapOf(settings: OperatorSettings, namespace: string): Resource {
  const metadata = { name: publishedSettingsName, namespace, labels: { [managerLabel]: manager } };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { [key]: JSON.stringify(settings, null, 2) } };
}

/** Throws `misconfigured` if this release cannot read them. */
export function settingsInConfigMap(configMap: Resource): OperatorSettings {
  const text = valueAt(configMap, ["data", key]);
  return parseOperatorSettings(typeof text === "string" ? text : "[]", `the ConfigMap ${publishedSettingsName}`);
}
