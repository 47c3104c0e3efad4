import type { ChatUpdate, Setup, Turn } from "../protocol.ts";
import { call, followChat, messageOf } from "./api.ts";
import { Composer } from "./composer.ts";
import { byId, el, patch, say } from "./dom.ts";
import { type Action, drawTurn, isRunning } from "./turn.ts";

/** How far from the end the reader may be and still be carried along. */
const NEAR_END_PX = 48;

/** The chat. The server holds it, and this shows what the server sends, so every tab and reload shows the same. */
export class ChatView {
  readonly #scroller = byId("scroller", HTMLElement);
  readonly #list = byId("turns", HTMLElement);
  readonly #problem = byId("problem", HTMLElement);
  readonly #composer: Composer;
  #turns = new Map<string, { turn: Turn; element: HTMLElement }>();
  #followsEnd = true;
  #requests = 0;

  constructor() {
    this.#composer = new Composer(
      (text, agent) => {
        this.#followsEnd = true;
        return this.#request("POST", "chat", { text, agent });
      },
      () => {
        const running = [...this.#turns.values()].find(({ turn }) => isRunning(turn));
        if (running) this.#press(running.turn, "stop");
      },
    );
    for (const example of byId("examples", HTMLElement).children)
      example.addEventListener("click", () => this.#composer.submit(example.textContent));
    this.#offerNewChat();
    this.#keepEndInView();

    call<Setup>("GET", "setup").then(
      (setup) => this.#composer.offer(setup),
      (error: unknown) => say(this.#problem, messageOf(error)),
    );
    followChat(
      (update) => this.#update(update),
      (problem) => say(byId("connection", HTMLElement), problem),
    );
  }

  show(): void {
    this.#composer.focus();
  }

  #update({ ids, changed }: ChatUpdate): void {
    for (const turn of changed) {
      const before = this.#turns.get(turn.id);
      const element = before?.element ?? el("article", { className: "turn" });
      this.#turns.set(turn.id, { turn, element });
      drawTurn(element, turn, (pressed, action) => this.#press(pressed, action));
      // A screen reader hears the outcome once, and not every word as it forms.
      if (turn.id === ids.at(-1) && !isRunning(turn))
        byId("announcer", HTMLElement).textContent = (turn.reply ?? turn.report)?.text ?? "";
    }
    const known = this.#turns;
    this.#turns = new Map(ids.map((id) => [id, known.get(id)!]));
    patch(
      this.#list,
      Array.from(this.#turns, ([key, { element }]) => ({ key, version: element, draw: () => element })),
    );
    byId("welcome", HTMLElement).hidden = ids.length > 0;
  }

  #press({ id, reply }: Turn, action: Action): void {
    // The button is about to go.
    this.#composer.focus();
    void this.#request("POST", `chat/${id}/${action}`, { round: reply?.round });
  }

  /** Whether it worked. If not, the page says why. */
  async #request(method: "POST" | "DELETE", path: string, body?: object): Promise<boolean> {
    const form = byId("composer", HTMLElement);
    say(this.#problem);
    form.classList.toggle("sending", ++this.#requests > 0);
    try {
      await call(method, path, body);
      return true;
    } catch (error) {
      say(this.#problem, messageOf(error));
      return false;
    } finally {
      form.classList.toggle("sending", --this.#requests > 0);
    }
  }

  #offerNewChat(): void {
    const dialog = byId("confirm", HTMLDialogElement);
    byId("new-chat", HTMLElement).addEventListener("click", () => {
      if (this.#turns.size > 0) dialog.showModal();
      else this.#composer.focus();
    });
    byId("confirm-no", HTMLElement).addEventListener("click", () => dialog.close());
    byId("confirm-yes", HTMLElement).addEventListener("click", () => {
      dialog.close();
      this.#composer.focus();
      void this.#request("DELETE", "chat");
    });
  }

  #keepEndInView(): void {
    const scroller = this.#scroller;
    let lastTop = 0;
    scroller.addEventListener("scroll", () => {
      // Only a move upward lets go: the end may have moved away since the scroll that this event tells of.
      if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX) this.#followsEnd = true;
      else if (scroller.scrollTop < lastTop) this.#followsEnd = false;
      lastTop = scroller.scrollTop;
    });
    const observer = new ResizeObserver(() => {
      if (this.#followsEnd) scroller.scrollTop = scroller.scrollHeight;
    });
    observer.observe(this.#list);
    observer.observe(scroller);
  }
}
