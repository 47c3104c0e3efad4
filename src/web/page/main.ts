import { ChatView } from "./chat.ts";
import { byId } from "./dom.ts";
import { TracesView } from "./traces.ts";

const chat = new ChatView();
const traces = new TracesView();

/** The address is `#/chat`, `#/traces` or `#/traces/ID`. */
function route(): void {
  const [, name, id] = location.hash.split("/");
  const view = name === "traces" ? "traces" : "chat";
  const isArriving = byId(view, HTMLElement).hidden !== false;
  for (const one of ["chat", "traces"]) {
    byId(one, HTMLElement).hidden = one !== view;
    byId(`to-${one}`, HTMLElement).ariaCurrent = one === view ? "page" : null;
  }
  byId("new-chat", HTMLElement).hidden = view !== "chat";
  document.title = view === "chat" ? "Chat · Errand" : "Traces · Errand";
  if (view === "chat") chat.show();
  else traces.show(id ? decodeURIComponent(id) : undefined, isArriving);
}

addEventListener("hashchange", route);
route();
