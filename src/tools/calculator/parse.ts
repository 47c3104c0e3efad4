import { type Token, tokenize } from "./tokens.ts";

/** Plain data, so that it can go to a worker thread. Operators are calls, and nothing else can be expressed. */
export type Expression = { number: string } | { name: string } | Call;
export interface Call {
  call: string;
  args: Expression[];
}

const DEEPEST_NESTING = 100;
const WORDS = new Set(["to", "into", "as", "of", "off", "mod"]);
const ONE = { number: "1" };

const call = (name: string, ...args: Expression[]): Call => ({ call: name, args });
const isCall = (node: Expression, name: string): node is Call => "call" in node && node.call === name;

export function parse(expression: string): Expression {
  return new Parser(tokenize(expression)).whole();
}

/** One method for each level of precedence, loosest first. */
class Parser {
  readonly #tokens: Token[];
  /** Logarithms that name no base. Only in a ratio of two does it not matter. */
  readonly #plainLogs = new Set<Expression | undefined>();
  #at = 0;
  #depth = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  whole(): Expression {
    if (this.#tokens.length === 0) throw new Error("There is nothing to work out.");
    const tree = this.#conversion();
    if (this.#peek()) throw this.#unexpected();
    if (this.#plainLogs.size > 0) throw new Error("log may mean base e or base 10. Write ln or log10.");
    return tree;
  }

  #conversion(): Expression {
    const value = this.#sum();
    return this.#take("to", "into", "as", "in") ? call("to", value, this.#sum()) : value;
  }

  #sum(): Expression {
    let left = this.#product();
    for (let sign; (sign = this.#take("+", "-"));) {
      const right = this.#product();
      // 80 + 15% is 92, but 5% + 15% is 20%.
      const isShare = isCall(right, "%") && !isPercentage(left);
      left = isShare ? call("*", left, call(sign, ONE, right)) : call(sign, left, right);
    }
    return left;
  }

  #product(): Expression {
    let left = this.#adjacent(this.#signed());
    for (let operator; (operator = this.#take("*", "/", "%", "mod", "of", "off"));) {
      const first = this.#signed();
      // "1/2 cup" is half a cup, but "100 km / 2 h" is a speed.
      if (operator === "/" && isLiteral(left) && isLiteral(first) && !this.#startsMultiplier()) {
        left = this.#adjacent(call("/", left, first));
        continue;
      }
      const right = this.#adjacent(first);
      const above = isCall(left, "*") ? left.args[1] : left;
      if (operator === "/" && this.#plainLogs.has(right) && this.#plainLogs.delete(above))
        this.#plainLogs.delete(right);
      if (operator === "off") left = call("*", call("-", ONE, left), right);
      else left = call({ of: "*", "%": "mod" }[operator] ?? operator, left, right);
    }
    return left;
  }

  /** Things side by side: "2 pi" and "3(1+2)" multiply, and "5 ft 10 in" adds. */
  #adjacent(first: Expression): Expression {
    let left = first;
    while (this.#startsOperand(0)) {
      if (this.#peek()?.kind !== "number") left = call("*", left, this.#power());
      else if (this.#peek(-1)?.kind === "name" && this.#peek(1)?.kind === "name")
        left = call(isCall(first, "negate") ? "-" : "+", left, call("*", this.#power(), this.#power()));
      else throw new Error(`An operator is missing before ${this.#peek()?.text}.`);
    }
    return left;
  }

  #signed(): Expression {
    if (++this.#depth > DEEPEST_NESTING) throw new Error(`A sum may nest at most ${DEEPEST_NESTING} deep.`);
    const sign = this.#take("-", "+");
    const value = sign ? this.#signed() : this.#power();
    this.#depth--;
    return sign === "-" ? call("negate", value) : value;
  }

  #power(): Expression {
    let base = this.#operand();
    if (this.#take("!")) base = call("factorial", base);
    // Before another operand, % is the remainder.
    if (!this.#startsOperand(1) && this.#take("%")) base = call("%", base);
    return this.#take("^") ? call("^", base, this.#signed()) : base;
  }

  #operand(): Expression {
    if (this.#take("√")) return call("sqrt", this.#signed());
    if (this.#take("(")) return this.#closed(this.#conversion());
    const token = this.#peek();
    if (!token || token.kind === "symbol") throw this.#unexpected();
    this.#at++;
    if (token.kind === "number") return { number: token.text };
    if (/^(pi|e|tau)$/i.test(token.text) || !this.#take("(")) return { name: token.text };
    const args = [this.#conversion()];
    while (this.#take(",")) args.push(this.#conversion());
    const applied = call(token.text.toLowerCase(), ...args);
    if (applied.call === "log" && args.length === 1) this.#plainLogs.add(applied);
    return this.#closed(applied);
  }

  #closed(inside: Expression): Expression {
    if (this.#take(")")) return inside;
    throw this.#peek() ? this.#unexpected() : new Error("A closing bracket is missing.");
  }

  #startsOperand(ahead: number): boolean {
    const token = this.#peek(ahead);
    if (!token) return false;
    if (token.kind === "symbol") return token.text === "(" || token.text === "√";
    if (token.text !== "in") return !WORDS.has(token.text.toLowerCase());
    // "in" is inches, except between two units.
    const next = this.#peek(ahead + 1);
    return this.#peek(ahead - 1)?.kind === "number" || next?.kind !== "name" || WORDS.has(next.text);
  }

  #startsMultiplier(): boolean {
    return /^(thousand|[mb]illion|trillion)$/i.test(this.#peek()?.text ?? "");
  }

  #peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#at + ahead];
  }

  #take(...texts: string[]): string | undefined {
    const text = this.#peek()?.text.toLowerCase();
    if (text === undefined || !texts.includes(text)) return undefined;
    this.#at++;
    return text;
  }

  #unexpected(): Error {
    const text = this.#peek()?.text;
    if (text === ",") return new Error('A comma is out of place. Write decimals with a point, as in "1.5".');
    return new Error(text ? `"${text}" is out of place.` : "The sum ends too soon.");
  }
}

function isLiteral(node: Expression): boolean {
  return "number" in node || (isCall(node, "negate") && node.args.every(isLiteral));
}

function isPercentage(node: Expression): boolean {
  if (!("call" in node)) return false;
  return node.call === "%" || (["+", "-", "negate"].includes(node.call) && node.args.every(isPercentage));
}
