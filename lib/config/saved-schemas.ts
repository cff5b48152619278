// The layout of the folder that `slipway schema` writes. The commands read it from the disk, and the portal from Git.

export const defaultSchemaFolder = ".slipway/schemas";
export const savedFormat = 1;
export const savedIndexFile = "slipway-schemas.json";

export interface SavedIndex {
  format: number;
  /** Absent when only editors' schemas were written. */
  kubernetes?: string;
  apiVersions: string[];
  crds: string[];
}

export const savedOpenApiFile = (apiVersion: string): string => `openapi/${apiVersion.replace("/", "_")}.json`;
export const savedCrdFile = (name: string): string => `crds/${name}.json`;
