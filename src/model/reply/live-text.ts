import type { ModelRequest } from "../../agent/model.ts";

/** How text that may yet prove to be a bare call, or JSON in a fence, begins. */
const JSON_START = /^(```\w*\s*)?(\[\s*)?\{/;
const ENOUGH_TO_TELL = 16;

/** Passes one attempt's text to whoever watches, so that the pieces add up to exactly the final text. */
export class LiveText {
  readonly #stream: ModelRequest["stream"];
  #shown = "";
  #held = "";
  #isHeldForGood = false;

  constructor(stream: ModelRequest["stream"]) {
    this.#stream = stream;
  }

  /** With `hold`, the text may still prove to be reasoning, and waits. */
  add(text: string, hold: boolean): void {
    if (!this.#stream || this.#isHeldForGood) return;
    this.#held += text;
    // Trailing space waits too, since the final text is trimmed.
    if (hold || !text.trim()) return;
    if (!this.#shown) {
      this.#held = this.#held.trimStart();
      if (/^[{[`]/.test(this.#held) && this.#held.length < ENOUGH_TO_TELL) return;
      this.#isHeldForGood = JSON_START.test(this.#held);
      if (this.#isHeldForGood) return;
    }
    const ready = this.#held.trimEnd();
    this.#held = this.#held.slice(ready.length);
    this.#show(ready);
  }

  /** Takes back everything so far. */
  void(): void {
    if (this.#shown) this.#stream?.restart();
    this.#shown = this.#held = "";
    this.#isHeldForGood = false;
  }

  settle(final: string): void {
    if (!final.startsWith(this.#shown)) this.void();
    this.#show(final.slice(this.#shown.length));
  }

  #show(text: string): void {
    this.#shown += text;
    if (text) this.#stream?.text(text);
  }
}
