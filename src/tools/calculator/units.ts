import { createRequire } from "node:module";
import type { BigNumber, MathJsInstance, Unit } from "mathjs";
import { evaluate, hasUnits } from "./evaluate.ts";
import { functionNamed } from "./functions.ts";
import type { Call, Expression } from "./parse.ts";
import {
  approximate,
  Approximate,
  bounded,
  exactly,
  isExact,
  SHOWN_DIGITS,
  showRounded,
  TRUSTED_DIGITS,
} from "./real.ts";

// The prebuilt bundle loads in a fifth of the default entry's time and a quarter of its memory.
const bundle = createRequire(import.meta.url)("mathjs/lib/browser/math.js") as MathJsInstance & {
  create(config: object): MathJsInstance;
};
const math = bundle.create({ number: "BigNumber", precision: 50 });
math.createUnit({
  mph: "1 mi/h",
  kph: { definition: "1 km/h", aliases: ["kmh"] },
  nmi: "1852 m",
  knot: { definition: "1 nmi/h", aliases: ["knots", "kn", "kt"] },
  calorie: { definition: "4.184 J", aliases: ["calories", "cal"] },
  kcal: "4184 J",
  bps: { definition: "1 b/s", prefixes: "short" },
});

// mathjs has US cups but metric spoons, which makes a cup 15.77 tablespoons.
math.createUnit(
  {
    teaspoon: { definition: "4.92892159375 ml", aliases: ["teaspoons"] },
    tablespoon: { definition: "14.78676478125 ml", aliases: ["tablespoons"] },
  },
  { override: true },
);

/** What people mean, in any case of letters: C and F are rarely coulombs and farads, and ML is no megalitre. */
const ALIASES = new Map(
  `c=degC f=degF tsp=teaspoon tbsp=tablespoon pound=lb pounds=lb st=stone stones=stone ml=ml kms=km kgs=kg
  kb=kB mb=MB gb=GB tb=TB kw=kW kwh=kWh kj=kJ kbps=kbps mbps=Mbps gbps=Gbps hrs=hours yr=year yrs=years`
    .split(/\s+/)
    .map((pair) => pair.split("=") as [string, string]),
);
/** Where the case does tell: bits, and the Calorie of food labels. */
const EXACT_ALIASES = new Map(Object.entries({ Kb: "kb", Mb: "Mb", Gb: "Gb", Tb: "Tb", Cal: "kcal" }));
const KELVIN = math.unit("K");
const LARGEST_POWER = 12;

type Quantity = Unit | BigNumber;

/** mathjs never sees the expression's text, and only these of its functions are called. */
const OPERATIONS = new Map<string, keyof MathJsInstance>([
  ["+", "add"],
  ["-", "subtract"],
  ["*", "multiply"],
  ["/", "divide"],
  ["^", "pow"],
  ["negate", "unaryMinus"],
  ...(["to", "abs", "sqrt", "min", "max", "sum", "sin", "cos", "tan"] as const).map((name) => [name, name] as const),
]);

export function workOutUnits(expression: Expression): string {
  let exact = true;
  const temperatureScales = new Set<string>();
  let addsTemperatures = false;

  function quantity(node: Expression): Quantity {
    if (!hasUnits(node)) {
      const value = evaluate(node);
      const decimal = approximate(value);
      // Beside a number of an extreme size, another's digits may be lost without a trace.
      exact &&= isExact(value) && Math.abs(decimal.e) < SHOWN_DIGITS;
      return math.bignumber(decimal.toString());
    }
    const result = "call" in node ? operate(node, node.args.map(quantity)) : unitNamed("name" in node ? node.name : "");
    if (math.isUnit(result) && result.equalBase(KELVIN)) {
      if ("call" in node) addsTemperatures ||= ["+", "-", "sum"].includes(node.call);
      else temperatureScales.add(result.formatUnits());
    }
    return result;
  }

  const { amount, unit } = split(quantity(expression));
  // 20 °C is 68 °F, but 20 °C warmer is 36 °F warmer.
  if (addsTemperatures && temperatureScales.size > 1)
    throw new Error("That may be a temperature or a difference of two. Convert each temperature first.");
  const value = new Approximate(amount.toString()).toSD(TRUSTED_DIGITS);
  bounded(value);
  const shown = showRounded(value);
  return `${exact && value.eq(shown) ? "" : "≈ "}${shown} ${unit}`.trim();
}

function unitNamed(name: string): Unit {
  const lower = name.toLowerCase();
  const known = [EXACT_ALIASES.get(name), ALIASES.get(lower), name, lower].find(
    (form) => form && math.Unit.isValuelessUnit(form),
  );
  if (!known) throw new Error(`"${name}" is not a known unit or constant.`);
  return math.unit(known);
}

function operate({ call }: Call, args: Quantity[]): Quantity {
  const [first, second] = args as [Quantity, Quantity | undefined];
  if (call === "round" && !math.isUnit(second)) {
    const { amount, unit } = split(first);
    const numbers = [amount, ...(second ? [second] : [])].map((x) => exactly(new Approximate(x.toString())));
    const rounded = math.bignumber(approximate(functionNamed(call, args.length)(...numbers)).toString());
    return unit ? math.unit(rounded, unit).to(unit) : rounded;
  }
  const name = OPERATIONS.get(call);
  if (!name) throw new Error(`${call} does not work on units.`);
  const operation = math[name] as (...args: Quantity[]) => Quantity;
  if (call === "^" && (math.isUnit(second) || second?.abs().gt(LARGEST_POWER)))
    throw new Error(`A unit's power must be a plain number up to ${LARGEST_POWER}.`);
  // A bare number converted to an angle, as in "asin(0.5) to deg", is in radians.
  if (call === "to" && !math.isUnit(first) && math.isUnit(second) && second.equalBase(math.unit("rad")))
    return operation(math.unit(first, "rad"), second);
  try {
    return operation(...args);
  } catch (cause) {
    const names = args.map((arg) => (math.isUnit(arg) ? arg.formatUnits() : "a plain number"));
    throw new Error(`The units do not fit: ${names.join(" and ")}.`, { cause });
  }
}

function split(quantity: Quantity): { amount: BigNumber; unit: string } {
  if (!math.isUnit(quantity)) return { amount: quantity, unit: "" };
  if (quantity.value === null) throw new Error(`A number is missing before ${quantity.formatUnits()}.`);
  // Left to itself, mathjs would turn km/h into whichever unit of speed it last saw.
  const kinds = quantity.units.map(({ unit }) => unit.base.key);
  if (new Set(kinds).size === kinds.length) quantity.skipAutomaticSimplification = true;
  const [amount = "", ...unit] = quantity.format({ precision: TRUSTED_DIGITS }).split(" ");
  if (!/^-?[\d.]+(e[+-]?\d+)?$/.test(amount)) throw new Error("That has no finite, real answer.");
  return { amount: math.bignumber(amount), unit: unit.join(" ") };
}
