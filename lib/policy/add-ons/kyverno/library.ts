// The functions that Kyverno adds to Kubernetes' CEL. An expression that calls one that is not here is unchecked.
import { fromJson } from "@/lib/cel/json";
import type { Library } from "@/lib/cel/library/overloads";
import { compare, fail, orFail, read, Scalar, Timestamp, Undecidable, type CelList, type Value } from "@/lib/cel/values";
import { dockerHub, parseImageReference, type ImageReference } from "@/lib/model/image-reference";
import { guessPlural } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";

class Image extends Scalar<string> {
  readonly type = "kyverno.image";

  constructor(
    text: string,
    readonly reference: ImageReference,
  ) {
    super(text);
  }

  /** A reference that has a digest loses its tag. */
  get tag(): string {
    return this.reference.digest ? "" : (this.reference.tag ?? "latest");
  }
}

function imageOf(text: string): Image {
  const { reference } = parseImageReference(text);
  return reference ? new Image(text, reference) : fail(`could not parse reference: ${text}`);
}

const images: Library = {
  "image(string)": imageOf,
  "parseImageReference(string)": imageOf,
  "isImage(string)": (text: string) => parseImageReference(text).reference !== undefined,
  "kyverno.image registry()": ({ reference: { host } }: Image) => (host === dockerHub ? "index.docker.io" : host),
  "kyverno.image repository()": ({ reference }: Image) => reference.repository,
  "kyverno.image tag()": ({ tag }: Image) => tag,
  "kyverno.image digest()": ({ reference }: Image) => reference.digest ?? "",
  "kyverno.image identifier()": ({ reference, tag }: Image) => reference.digest ?? tag,
  "kyverno.image containsDigest()": ({ reference }: Image) => reference.digest !== undefined,
};

function extreme(sign: number, values: Value[]): Value {
  return values.length > 0
    ? values.reduce((best, value) => (Math.sign(compare(value, best)) === sign ? value : best))
    : fail("the list is empty");
}

const utilities: Library = {
  "base64.decode(string)": (text: string) => orFail(() => Uint8Array.from(atob(text), (character) => character.charCodeAt(0))),
  "base64.encode(bytes)": (bytes: Uint8Array) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
  "json.unmarshal(string)": (text: string) => read(fromJson(orFail((): unknown => JSON.parse(text)))),
  "math.greatest(list)": ({ items }: CelList) => extreme(1, items),
  "math.greatest(dyn, dyn)": (...values: Value[]) => extreme(1, values),
  "math.least(list)": ({ items }: CelList) => extreme(-1, items),
  "math.least(dyn, dyn)": (...values: Value[]) => extreme(-1, values),
  "math.ceil(double)": Math.ceil,
  "math.floor(double)": Math.floor,
  "time.now()": () => new Timestamp(BigInt(Date.now()) * 1_000_000n),
};

function undecidable(why: string): () => never {
  return () => {
    throw new Undecidable(why);
  };
}

const asksCluster = undecidable("It looks up other objects in the cluster.");
const asksRegistry = undecidable("It looks up the image in its registry.");
const asksService = undecidable("It calls another service.");

const lookUps: Library = {
  "resource.List(dyn, dyn, dyn)": asksCluster,
  "resource.List(dyn, dyn, dyn, dyn)": asksCluster,
  "resource.Post(dyn, dyn, dyn)": asksCluster,
  "resource.Post(dyn, dyn, dyn, dyn)": asksCluster,
  "globalContext.Get(dyn)": asksCluster,
  "globalContext.Get(dyn, dyn)": asksCluster,
  "image.GetMetadata(dyn)": asksRegistry,
  "http.Get(dyn)": asksService,
  "http.Get(dyn, dyn)": asksService,
  "http.Post(dyn, dyn)": asksService,
  "http.Post(dyn, dyn, dyn)": asksService,
  // Its argument is the requester's name, and reading that has already made the result undecidable.
  "parseServiceAccount(dyn)": undecidable("It depends on a service account's name."),
};

/** `resource.Get` finds an object that is declared beside the policy. One that is not may still be in the cluster, so it is never absent. */
export function kyvernoLibrary(declared: Resource[]): Library {
  function get(apiVersion: string, plural: string, namespace: string, name: string): Value {
    const found = declared.find(
      ({ metadata, ...type }) =>
        metadata.name === name &&
        (metadata.namespace ?? "") === namespace &&
        type.apiVersion === apiVersion &&
        guessPlural(type.kind) === plural,
    );
    if (found) return read(fromJson({ ...found, status: new Undecidable(`It reads the status of ${plural}/${name}.`) }));
    throw new Undecidable(`It looks up ${plural}/${name}${namespace && ` in ${namespace}`}, which is not declared with the policies.`);
  }
  return { ...images, ...utilities, ...lookUps, "resource.Get(string, string, string, string)": get };
}
