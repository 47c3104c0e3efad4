/** A stretch of a reply's content. A harmony call has its tool's name in its header. */
export interface Span {
  kind: "text" | "reasoning" | "call" | "header";
  text: string;
  name?: string;
  /** The tag that opened it, until its closing tag comes. */
  opener?: string;
}

const TAGS = ["think", "thinking", "tool_call"].flatMap((name) => [`<${name}>`, `</${name}>`]);
const HARMONY = ["start", "channel", "constrain", "message", "end", "call", "return"].map((name) => `<|${name}|>`);
const MARKS = [...TAGS, ...HARMONY];
const TOKEN = new RegExp(`(${MARKS.map((mark) => mark.replaceAll("|", "\\|")).join("|")}|\`+|\n)`);

/**
 * Sorts content into what a member may see, reasoning, and calls written as text, in one pass as it arrives.
 * Tags inside Markdown code are text, so that the model can write about them.
 */
export class Markup {
  spans: Span[] = [{ kind: "text", text: "" }];
  /** A closing think tag came with no opening one: the server's template had already written it. */
  beganInThought = false;
  /** Some reasoning was marked as such. */
  hasThought = false;
  readonly #onText: (text: string) => void;
  readonly #onVoid: () => void;
  /** The end of the input, while it may be the start of a mark. */
  #pending = "";
  /** The backticks that opened the code under way. */
  #code = "";

  /** `onVoid` says that the text so far turned out to be reasoning. */
  constructor(onText: (text: string) => void = () => {}, onVoid: () => void = () => {}) {
    this.#onText = onText;
    this.#onVoid = onVoid;
  }

  push(more: string): void {
    const input = this.#pending + more;
    const tail = /(<[^<`]*|(?<!`)`+)$/.exec(input)?.[0] ?? "";
    this.#pending = tail[0] === "`" || MARKS.some((mark) => mark !== tail && mark.startsWith(tail)) ? tail : "";
    this.#scan(input.slice(0, input.length - this.#pending.length));
  }

  end(isCut: boolean): void {
    this.#scan(this.#pending);
    this.#pending = "";
    const last = this.#span;
    if (last.kind === "header") this.#closeHeader();
    // A tag that is never closed, in the midst of a line of a finished answer, was only mentioned.
    const isCall = last.kind === "call" && /^\s*[{[<]/.test(last.text);
    if (isCut || !last.opener || isCall || !this.text("text").split("\n").at(-1)?.trim()) return;
    this.spans.splice(-1, 1, { kind: "text", text: "" });
    this.#write(last.opener + last.text);
  }

  text(kind: Span["kind"]): string {
    return this.spans.map((span) => (span.kind === kind ? span.text : "")).join("");
  }

  get #span(): Span {
    return this.spans.at(-1)!;
  }

  #scan(input: string): void {
    // Splitting on a captured pattern puts the tokens at the odd places.
    for (const [at, piece] of input.split(TOKEN).entries()) {
      if (at % 2 === 0) this.#write(piece);
      else if (piece[0] !== "<") this.#noteCode(piece);
      else if (this.#code) this.#write(piece);
      else if (piece[1] === "|") this.#harmony(piece);
      else this.#tag(piece);
    }
  }

  #write(text: string): void {
    this.#span.text += text;
    if (text && this.#span.kind === "text") this.#onText(text);
  }

  #open(kind: Span["kind"], fields: Partial<Span> = {}): void {
    this.hasThought ||= kind === "reasoning";
    this.spans.push({ kind, text: "", ...fields });
  }

  #noteCode(token: string): void {
    this.#write(token);
    if (this.#span.kind !== "text") return;
    if (token === this.#code || (token === "\n" && this.#code.length < 3)) this.#code = "";
    else if (token !== "\n") this.#code ||= token;
  }

  #tag(tag: string): void {
    const { kind, opener } = this.#span;
    const about = tag.includes("think") ? "reasoning" : "call";
    const closes = tag[1] === "/";
    if (closes && kind === about) this.#open("text");
    else if (kind === "call" && about === "call" && opener) this.#open("call", { opener: tag });
    else if (kind !== "text") this.#write(tag);
    else if (!closes) this.#open(about, { opener: tag });
    else if (about === "reasoning" && !this.hasThought) {
      const thought = this.spans.map((span) =>
        span.kind === "call" ? `<tool_call>${span.text}</tool_call>` : span.text,
      );
      this.spans = [];
      this.#open("reasoning", { text: thought.join("") });
      this.#open("text");
      this.beganInThought = true;
      this.#onVoid();
    }
  }

  #harmony(mark: string): void {
    const inHeader = this.#span.kind === "header";
    if (/start|channel|constrain/.test(mark)) {
      if (inHeader) this.#write(" ");
      else this.#open("header");
    } else {
      if (inHeader) this.#closeHeader();
      if (mark !== "<|message|>") this.#open("text");
    }
  }

  #closeHeader(): void {
    const header = this.#span.text;
    const name = /to=(?:functions\.)?([\w.-]+)/.exec(header)?.[1];
    // Some servers drop the mark between a header and its arguments.
    if (name) this.#open("call", { name, text: /\{.*/s.exec(header)?.[0] ?? "" });
    else this.#open(header.includes("analysis") ? "reasoning" : "text");
  }
}
