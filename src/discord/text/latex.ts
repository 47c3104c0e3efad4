function table(pairs: string): Map<string, string> {
  return new Map(Array.from(pairs.matchAll(/(\S+) (\S+)/g), ([, name, symbol]) => [name!, symbol!]));
}

function zip(from: string, to: string): Map<string, string> {
  return new Map(Array.from(to, (symbol, index) => [from[index]!, symbol]));
}

const SYMBOLS = table(`
  alpha α  beta β  gamma γ  delta δ  epsilon ε  varepsilon ε  zeta ζ  eta η  theta θ  iota ι  kappa κ  lambda λ  mu μ
  nu ν  xi ξ  pi π  rho ρ  sigma σ  tau τ  upsilon υ  phi φ  varphi φ  chi χ  psi ψ  omega ω
  Gamma Γ  Delta Δ  Theta Θ  Lambda Λ  Xi Ξ  Pi Π  Sigma Σ  Phi Φ  Psi Ψ  Omega Ω
  times ×  cdot ·  div ÷  pm ±  mp ∓  ast ∗  circ ∘  degree °  le ≤  leq ≤  ge ≥  geq ≥  ne ≠  neq ≠  lt <  gt >  ll ≪  gg ≫
  approx ≈  sim ∼  simeq ≃  cong ≅  equiv ≡  propto ∝  infty ∞  partial ∂  nabla ∇  sum ∑  prod ∏  int ∫  oint ∮
  to →  rightarrow →  leftarrow ←  leftrightarrow ↔  Rightarrow ⇒  implies ⇒  Leftarrow ⇐  Leftrightarrow ⇔  iff ⇔
  mapsto ↦  in ∈  notin ∉  subset ⊂  subseteq ⊆  supset ⊃  supseteq ⊇  cup ∪  cap ∩  emptyset ∅  forall ∀  exists ∃
  neg ¬  land ∧  wedge ∧  lor ∨  vee ∨  oplus ⊕  otimes ⊗  perp ⊥  parallel ∥  angle ∠  therefore ∴  prime ′  mid ∣
  dots …  ldots …  cdots ⋯  hbar ℏ  ell ℓ  langle ⟨  rangle ⟩  lfloor ⌊  rfloor ⌋  lceil ⌈  rceil ⌉  bmod mod
  % %  $ $  & &  # #  { {  } }  | ‖  _ \\_`);
const SUPERSCRIPTS = zip("0123456789+-=()abcdefghijklmnoprstuvwxyzT∘′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ°′");
const SUBSCRIPTS = zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ");
const NUMBER_SETS = zip("NZQRC", "ℕℤℚℝℂ");
const ROOTS = table("2 √  3 ∛  4 ∜");
const ACCENTS = table("bar \u0304  overline \u0305  hat \u0302  tilde \u0303  dot \u0307  vec \u20d7");
const FUNCTION = /^(?:(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|min|max|det|gcd|deg)$/;
const STYLE = /^(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf|cal)|operatorname|boldsymbol|boxed)$/;
const SPACE = /^(?:[,;: ]|q?quad)$/;
const SIZE = /^(?:left|right|[bB]igg?[lr]?|displaystyle|limits|!)$/;
const MAX_DEPTH = 20;

class NotSimple extends Error {}

/** Gives a formula as Unicode text, or `undefined` if any of it could not be shown faithfully. */
export function latexToUnicode(formula: string): string | undefined {
  try {
    return new Formula(formula).until(undefined).replace(/ +/g, " ").trim();
  } catch (error) {
    if (error instanceof NotSimple) return undefined;
    throw error;
  }
}

function giveUp(): never {
  throw new NotSimple();
}

class Formula {
  /** In reverse, so that the next token is the last. */
  readonly #tokens: string[];
  #depth = 0;

  constructor(source: string) {
    // A line of a quoted formula starts with the quote's marker, which is no "greater than".
    if (/\n\s*>/.test(source)) giveUp();
    // Within \text, an underscore is part of a name.
    const escaped = source.replace(/\\text\{[^{}]*\}/g, (words) => words.replace(/\\?_/g, "\\_"));
    this.#tokens = (escaped.replace(/\s+/g, " ").match(/\\[a-zA-Z]+|\\.|./gu) ?? []).reverse();
  }

  until(closer: string | undefined): string {
    let result = "";
    while (this.#tokens.at(-1) !== closer) result += this.#atom(result);
    this.#tokens.pop();
    return result;
  }

  #atom(before: string): string {
    if (++this.#depth > MAX_DEPTH) giveUp();
    const text = this.#read(this.#tokens.pop() ?? giveUp(), before);
    this.#depth--;
    return text;
  }

  #argument(): string {
    if (this.#tokens.at(-1) === " ") this.#tokens.pop();
    return this.#atom("");
  }

  #read(token: string, before: string): string {
    if (token === "{") return this.until("}");
    if (token === "^") return script(this.#argument(), SUPERSCRIPTS, "^");
    if (token === "_") return script(this.#argument(), SUBSCRIPTS, "\\_");
    if (token === "*") return "∗"; // Two plain asterisks would make italics.
    if (token === "~") return " ";
    if (token === "}" || token === "&") giveUp();
    return token.startsWith("\\") ? this.#command(token.slice(1), before) : token;
  }

  #command(name: string, before: string): string {
    if (/^[dt]?frac$/.test(name)) {
      const fraction = `${grouped(this.#argument())}/${grouped(this.#argument())}`;
      // Touching a neighbour, it would read as another number: 2½ as 21/2, ½x as 1/2x.
      const following = this.#tokens.findLast((token) => token !== " ") ?? "";
      const symbol = SYMBOLS.get(following.slice(1)) ?? "";
      const isFactor = /^(?:[\p{L}\d({^!]|\\(?:[dt]?frac|sqrt|left)$)/u.test(following) || /\p{L}/u.test(symbol);
      if (isFactor || /[/÷] ?$/.test(before)) return `${/\d$/.test(before) ? " " : ""}(${fraction})`;
      return /[\p{L}\p{N})]$/u.test(before) ? ` ${fraction}` : fraction;
    }
    if (name === "sqrt") {
      const degree = this.#tokens.at(-1) === "[" && this.#tokens.pop() ? this.until("]") : "2";
      const root = ROOTS.get(degree) ?? `${script(degree, SUPERSCRIPTS, "^")}√`;
      const radicand = this.#argument();
      return root + (/^[\p{L}\d^]/u.test(this.#tokens.at(-1) ?? "") ? `(${radicand})` : grouped(radicand));
    }
    if (name === "mathbb") return NUMBER_SETS.get(this.#argument()) ?? giveUp();
    if (ACCENTS.has(name)) return this.#argument().replace(/\S/gu, `$&${ACCENTS.get(name)}`);
    if (STYLE.test(name)) return this.#argument();
    if (FUNCTION.test(name)) return /[\p{L}\p{N}]$/u.test(before) ? ` ${name}` : name;
    if (SPACE.test(name)) return " ";
    if (!SIZE.test(name)) return SYMBOLS.get(name) ?? giveUp();
    if (this.#tokens.at(-1) === ".") this.#tokens.pop();
    return "";
  }
}

function grouped(term: string): string {
  const trimmed = term.trim();
  return /^√?(?:[\d.]+|\p{L}\p{M}?)[⁰¹²³⁴-⁹₀-₉!]*$/u.test(trimmed) ? trimmed : `(${trimmed})`;
}

function script(term: string, alphabet: Map<string, string>, sign: string): string {
  const raised = Array.from(term.replaceAll(" ", ""), (character) => alphabet.get(character));
  return raised.includes(undefined) ? sign + grouped(term) : raised.join("");
}
