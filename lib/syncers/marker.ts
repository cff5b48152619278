// To find the input that gives a wanted output, a template is run with a marker as that input, and the two outputs are compared.

/** Lower-case letters and digits pass through the functions that tidy names, and need no quotes in YAML. */
export const marker = "zq7xj4";

/** The text that must stand wherever the marker does. It is only a candidate: run the template again to check it. */
export function textAtMarker(output: string, wanted: string): string | undefined {
  const pieces = output.split(new RegExp(marker, "i"));
  const length = (wanted.length - pieces.join("").length) / (pieces.length - 1);
  if (!Number.isInteger(length) || length < 0) return undefined;
  const text = wanted.slice(pieces[0]!.length, pieces[0]!.length + length);
  return pieces.join(text).toLowerCase() === wanted.toLowerCase() ? text : undefined;
}
