// The parts that the policies of several add-ons share. A policy from Git can have any shape, because no API server has checked it.
import { z } from "zod";
import { formatPath, type Path } from "@/lib/model/resource";

export const texts = z.array(z.string());

export const selectorShape = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]), values: texts.optional() }))
    .optional(),
});

export const resourceRulesShape = z.array(
  z.object({
    apiGroups: texts,
    apiVersions: texts,
    resources: texts,
    operations: texts,
    resourceNames: texts.optional(),
    scope: z.string().optional(),
  }),
);

export const matchShape = z.object({
  resourceRules: resourceRulesShape.min(1),
  excludeResourceRules: resourceRulesShape.optional(),
  namespaceSelector: selectorShape.optional(),
  objectSelector: selectorShape.optional(),
  matchPolicy: z.string().optional(),
});

export const namedExpressionsShape = z.array(z.object({ name: z.string(), expression: z.string() }));

export const celRulesShape = z.object({
  failurePolicy: z.string().optional(),
  matchConditions: namedExpressionsShape.optional(),
  variables: namedExpressionsShape.optional(),
  validations: z.array(z.object({ expression: z.string(), message: z.string().optional(), messageExpression: z.string().optional() })),
});

export type Read<Shape> = { value: Shape; why?: undefined } | { value?: undefined; why: string };

/** Reads the part of a policy that is at `place`. As in the API server, a key that is null counts as absent. */
export function readShape<Shape>(shape: z.ZodType<Shape>, part: unknown, place: Path): Read<Shape> {
  const result = shape.safeParse(JSON.parse(JSON.stringify(part ?? {}), (_key, value: unknown) => value ?? undefined));
  if (result.success) return { value: result.data };
  const { path, message } = result.error.issues[0]!;
  return { why: `Its ${formatPath([...place, ...(path as Path)])} cannot be read (${message}). Check its spelling and indentation.` };
}
