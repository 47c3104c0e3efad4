import { Ajv2020 } from "ajv/dist/2020.js";
import { readShared } from "./shared.ts";

/** Each check gives the faults that it found, so `[]` means that the value fits. Paths omit the server's prefix. */
export interface Spec {
  /** A route that the spec lacks is a fault. Without a `body`, only the route is checked. */
  request(method: string, path: string, body?: unknown): string[];
  response(method: string, path: string, status: number, body: unknown, mediaType?: string): string[];
  /** Checks against a schema in `components.schemas`. */
  schema(name: string, value: unknown): string[];
}

const JSON_TYPE = "application/json";

/** Loads an OpenAPI 3.1 file from `shared/specs`. */
export function loadSpec(file: string): Spec {
  const document = JSON.parse(readShared("specs", file), (_key, value) => modernise(value));
  const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false, unicodeRegExp: false });
  ajv.addSchema(document, "spec");
  // Literal segments win: /users/@me before /users/{user_id}.
  const templates = Object.keys(document.paths).sort((a, b) => a.split("{").length - b.split("{").length);

  function check(keys: string[], value: unknown): string[] {
    const pointer = keys.map((key) => encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))).join("/");
    if (!keys.reduce((node, key) => node?.[key], document)) return [`The spec has no ${keys.join(" ")}`];
    const validate = ajv.getSchema(`spec#/${pointer}`)!;
    if (validate(value)) return [];
    const faults = validate.errors!.map(
      (each) => `${each.instancePath} ${each.message} ${JSON.stringify(each.params)}`,
    );
    return [...new Set(faults)];
  }

  function onRoute(method: string, path: string, then: (keys: string[]) => string[]): string[] {
    const verb = method.toLowerCase();
    const segments = path.split("?")[0]!.split("/").map(decodeURIComponent);
    const template = templates.find((each) => {
      const parts = each.split("/");
      const fits =
        parts.length === segments.length && parts.every((part, at) => part[0] === "{" || part === segments[at]);
      return fits && document.paths[each][verb];
    });
    return template ? then(["paths", template, verb]) : [`The spec has no route ${method} ${path}`];
  }

  return {
    request: (method, path, body) =>
      onRoute(method, path, (keys) =>
        body === undefined ? [] : check([...keys, "requestBody", "content", JSON_TYPE, "schema"], body),
      ),
    response: (method, path, status, body, mediaType = JSON_TYPE) =>
      onRoute(method, path, (keys) => check([...keys, "responses", `${status}`, "content", mediaType, "schema"], body)),
    schema: (name, value) => check(["components", "schemas", name], value),
  };
}

/** Generated specs keep OpenAPI 3.0's `nullable`, and use `oneOf` for alternatives that overlap. */
function modernise(node: unknown): unknown {
  if (typeof node !== "object" || node === null || Array.isArray(node)) return node;
  const schema = node as Record<string, unknown>;
  if (Array.isArray(schema.oneOf) && !schema.anyOf) {
    schema.anyOf = schema.oneOf;
    delete schema.oneOf;
  }
  delete schema.$recursiveAnchor;
  if (typeof schema.nullable !== "boolean") return schema;
  const { nullable, ...rest } = schema;
  return nullable ? { anyOf: [rest, { type: "null" }] } : rest;
}
