import type { CommandHelp, Setup } from "../protocol.ts";
import { byId, el } from "./dom.ts";

/** The message box, with its choice of agent and its list of commands. */
export class Composer {
  readonly #form = byId("composer", HTMLFormElement);
  readonly #message = byId("message", HTMLTextAreaElement);
  readonly #agent = byId("agent", HTMLSelectElement);
  readonly #list = byId("suggestions", HTMLUListElement);
  #commands: CommandHelp[] = [];
  #suggested: CommandHelp[] = [];
  #chosen = 0;

  /** `send` resolves to whether the text was taken. */
  constructor(send: (text: string, agent: string | undefined) => Promise<boolean>, stop: () => void) {
    this.#message.value = sessionStorage.getItem("draft") ?? "";
    this.#message.addEventListener("input", () => this.#changed());
    this.#message.addEventListener("blur", () => this.#suggest([]));
    this.#message.addEventListener("keydown", (event) => {
      if (!event.isComposing && this.#onKey(event, stop)) event.preventDefault();
    });
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = this.#message.value.trim();
      if (!text) return;
      this.#write("");
      void send(text, this.#agent.value || undefined).then((isTaken) => {
        if (!isTaken) this.#write([text, this.#message.value].join("\n").trim());
      });
    });
  }

  offer({ agents, commands }: Setup): void {
    this.#commands = commands;
    const last = sessionStorage.getItem("agent");
    this.#agent.replaceChildren(
      ...agents.map(({ name }) => el("option", { value: name, selected: name === last }, name)),
    );
    const describe = (): void => {
      sessionStorage.setItem("agent", this.#agent.value);
      byId("about-agent", HTMLElement).textContent = agents[this.#agent.selectedIndex]?.description ?? "";
    };
    this.#agent.addEventListener("change", describe);
    describe();
  }

  focus(): void {
    this.#message.focus();
  }

  submit(text: string): void {
    this.#write(text);
    this.#form.requestSubmit();
  }

  /** Whether the key was ours. */
  #onKey({ key, shiftKey }: KeyboardEvent, stop: () => void): boolean {
    if (shiftKey) return false;
    const { length } = this.#suggested;
    const command = this.#suggested[this.#chosen];
    const isComplete = this.#message.value === `/${command?.name}`;
    if (command && (key === "Tab" || (key === "Enter" && !isComplete))) this.#complete(command);
    else if (command && key === "ArrowDown") this.#suggest(this.#suggested, (this.#chosen + 1) % length);
    else if (command && key === "ArrowUp") this.#suggest(this.#suggested, (this.#chosen + length - 1) % length);
    else if (command && key === "Escape") this.#suggest([]);
    else if (key === "Escape") stop();
    else if (key === "Enter") this.#form.requestSubmit();
    else return false;
    return true;
  }

  #complete({ name }: CommandHelp): void {
    this.#write(`/${name} `);
  }

  #write(text: string): void {
    this.#message.value = text;
    this.#changed();
    this.focus();
  }

  #changed(): void {
    const text = this.#message.value;
    sessionStorage.setItem("draft", text);
    this.#suggest(text ? this.#commands.filter(({ name }) => `/${name}`.startsWith(text.toLowerCase())) : []);
  }

  #suggest(commands: CommandHelp[], chosen = 0): void {
    this.#suggested = commands;
    this.#chosen = chosen;
    const options = commands.map((command, index) => {
      // On mousedown, so that the box does not lose the focus first.
      const onmousedown = (event: Event): void => {
        event.preventDefault();
        this.#complete(command);
      };
      return el(
        "li",
        { id: `command-${index}`, role: "option", ariaSelected: String(index === chosen), onmousedown },
        el("code", {}, el("b", {}, `/${command.name}`), ` ${command.usage}`),
        el("span", {}, command.description),
      );
    });
    this.#list.replaceChildren(...options);
    this.#list.hidden = options.length === 0;
    this.#message.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  }
}
