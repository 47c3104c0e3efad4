export type Child = Node | string | false | undefined;

/** Makes an element. A string only ever becomes a text node, which is what keeps untrusted text from being markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

export function byId<T extends HTMLElement>(id: string, kind: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no #${id}.`);
  return element;
}

/** Shows a message, or hides the element when there is none. */
export function say(element: HTMLElement, text = ""): void {
  element.textContent = text;
  element.hidden = !text;
}

/** A link to the web. Any other address stays text. */
export function link(href: string, ...children: Child[]): HTMLElement {
  const url = URL.parse(href);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return el("span", {}, ...children);
  return el("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

/** A piece of a list that is drawn again only when its `version` changes. */
export interface Part {
  key: string;
  version: unknown;
  draw(): HTMLElement;
}

const drawn = new WeakMap<Element, Part>();

/** Brings an element's children in line with `parts`. What has not changed keeps its focus and selection. */
export function patch(parent: HTMLElement, parts: readonly Part[]): void {
  const old = new Map([...parent.children].map((child) => [drawn.get(child)?.key, child]));
  const keys = new Set<unknown>(parts.map(({ key }) => key));
  for (const [key, child] of old) if (!keys.has(key)) child.remove();

  for (const [index, part] of parts.entries()) {
    let child = old.get(part.key);
    if (!child || drawn.get(child)?.version !== part.version) child = redraw(part, child);
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  }
}

function redraw(part: Part, old: Element | undefined): HTMLElement {
  const fresh = part.draw();
  drawn.set(fresh, part);
  const hadFocus = old?.contains(document.activeElement);
  if (old instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement) fresh.open = old.open;
  old?.replaceWith(fresh);
  if (hadFocus) fresh.querySelector<HTMLElement>("summary, button, a")?.focus();
  return fresh;
}

/** Lets the arrow keys, Home and End move among a list's rows. */
export function withArrowKeys(list: HTMLElement, selector: string): void {
  list.addEventListener("keydown", (event) => {
    const rows = [...list.querySelectorAll<HTMLElement>(selector)];
    const at = rows.findIndex((row) => row === event.target);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
    if (at < 0 || next === undefined) return;
    event.preventDefault();
    rows[next]?.focus();
  });
}
