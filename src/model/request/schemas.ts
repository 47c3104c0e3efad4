import type { JsonSchema, ToolSpec } from "../../agent/model.ts";
import { remembered } from "../../agent/remembered.ts";
import { isObject } from "../json.ts";
import type { Quirks } from "../quirks.ts";

const TYPES = new Set<unknown>(["object", "array", "string", "number", "integer", "boolean", "null"]);
/** Constraints that grammars fail on. The model still reads them, in the description. */
const TOLD = ["pattern", "format", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "default"];
/** References can repeat or recur, so the size of what they unfold to is bounded. */
const MOST_NODES = 400;

const LEVELS = [
  { quirk: "flat_schemas", simplified: simplifiedTo(1) },
  { quirk: "simple_schemas", simplified: simplifiedTo(6) },
] as const;

/** The tools, with schemas that this server can compile. The loop still checks arguments against the full ones. */
export function toolsFor(tools: readonly ToolSpec[], quirks: Quirks): readonly ToolSpec[] {
  const level = LEVELS.find(({ quirk }) => quirks.has(quirk));
  return level ? tools.map(level.simplified) : tools;
}

function simplifiedTo(depth: number): (tool: ToolSpec) => ToolSpec {
  return remembered(({ name, description, parameters }) => ({
    name,
    description,
    parameters: simplify(parameters, depth),
  }));
}

/** Keeps only the keywords that every server knows, with references unfolded, down to `deepest` levels. */
function simplify(root: JsonSchema, deepest: number): JsonSchema {
  let nodes = 0;

  function visit(given: unknown, depth: number): JsonSchema {
    const node = unfold(given, root);
    const told = TOLD.filter((key) => key in node).map((key) => `${key}: ${JSON.stringify(node[key])}`);
    const description = [node.description, ...told].filter((each) => typeof each === "string").join("; ");
    const type = [node.type].flat().find((each) => TYPES.has(each) && each !== "null");
    const simple: JsonSchema = {
      type: type ?? (node.properties ? "object" : undefined),
      description: description || undefined,
    };
    const choices = "const" in node ? [node.const] : node.enum;
    if (Array.isArray(choices) && choices.length) simple.enum = choices;
    const descend = nodes++ < MOST_NODES && depth < deepest;
    const alternatives = node.anyOf ?? node.oneOf;
    if (simple.type === "array") simple.items = descend ? visit(node.items, depth + 1) : {};
    else if (descend && isObject(node.properties)) {
      const properties = Object.entries(node.properties).map(([key, each]) => [key, visit(each, depth + 1)] as const);
      simple.properties = Object.fromEntries(properties);
      simple.required = [node.required].flat().filter((key) => properties.some(([name]) => name === key));
    } else if (descend && depth > 0 && Array.isArray(alternatives) && alternatives.length)
      simple.anyOf = alternatives.map((each) => visit(each, depth + 1));
    return simple;
  }

  return { properties: {}, ...visit(root, 0), type: "object" };
}

function unfold(node: unknown, root: JsonSchema): JsonSchema {
  if (!isObject(node)) return {};
  const whole: unknown = Array.isArray(node.allOf) && node.allOf.length === 1 ? node.allOf[0] : undefined;
  const merged = isObject(whole) ? { ...whole, ...node } : node;
  if (typeof merged.$ref !== "string" || !merged.$ref.startsWith("#")) return merged;
  const path = merged.$ref.split("/").slice(1);
  const target = path.reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), root);
  return isObject(target) ? { ...target, ...merged } : merged;
}
