import { clip } from "../../agent/text.ts";
import type { Attachment } from "../../agent/tool.ts";
import type { Reply } from "../../conversation/surface.ts";
import { toDiscordMarkdown } from "../text/markdown.ts";
import { splitMessage } from "../text/split.ts";
import { type Action, buttonRows } from "./buttons.ts";
import type { Part, Upload } from "./parts.ts";
import { creditLink, literal, smallPrint, withLift } from "./words.ts";

const MAX_CONTENT = 2000;
const MAX_MESSAGES = 4;
const PREVIEW_CHARS = 1000;
/** Leaves room for the line that says who decided. */
const MAX_REQUEST_CHARS = 1800;
const MAX_NOTICE_CHARS = 250;
const MAX_TOOLS_NAMED = 8;
/** One of Discord's ten is kept for the answer itself. */
const MAX_FILES = 9;
const MAX_FILE_BYTES = 10 * 2 ** 20;
const MAX_UPLOAD_BYTES = 24 * 2 ** 20;

export interface Layout {
  questionId: string;
  lead?: string;
  /** Why no file can be sent, if none can. */
  noFiles?: string;
  /** Later messages cannot be sent, so whatever does not fit one goes as a file. */
  inOneMessage?: boolean;
}

/** A reply as Discord messages. The same reply always gives the same ones, so that a second try can find the first. */
export function compose(reply: Reply, layout: Layout): Part[] {
  const { contents, files } = reply.kind === "approval" ? request(reply, layout) : answer(reply, layout);
  const components = buttonRows(actionsOn(reply), layout.questionId, reply.round);
  return contents.map((content, index) => (index < contents.length - 1 ? { content } : { content, components, files }));
}

function actionsOn({ kind, openUntil, agent }: Reply): Action[] {
  if (kind === "approval") return ["Approve", "Deny"];
  const retry: Action[] = openUntil === undefined ? [] : ["Retry"];
  // A question that never reached an agent has no trace.
  return agent ? [...retry, "Details"] : retry;
}

function answer(reply: Reply, { lead, noFiles, inOneMessage }: Layout): { contents: string[]; files: Upload[] } {
  const { files, unsent } = uploads(reply.attachments, noFiles);
  const body = lines(lead, closeFence(toDiscordMarkdown(withLift(reply.text, reply.liftsAt))));
  const notices = [...reply.notices, ...unsent].map((text) => smallPrint(literal(clip(text, MAX_NOTICE_CHARS))));
  const ending = lines(...notices, footer(reply));
  const contents = append(splitMessage(body), ending);
  if (noFiles || contents.length <= (inOneMessage ? 1 : MAX_MESSAGES)) return { contents, files };

  const preview = lines(splitMessage(body, PREVIEW_CHARS)[0], smallPrint("The whole answer is in the file."));
  return {
    contents: splitMessage(lines(preview, ending)).slice(0, inOneMessage ? 1 : undefined),
    files: [textFile("answer.md", reply.text, "The whole answer"), ...files],
  };
}

/** Shows each call's exact arguments, in a form that they cannot break out of or hide anything in. */
function request(reply: Reply, { lead, noFiles }: Layout): { contents: string[]; files: Upload[] } {
  const calls = reply.approvals.map(({ tool, input }) => ({ tool, json: visibleJson(input) }));
  const expiry = smallPrint(
    `The asker or an administrator can decide. It expires <t:${Math.floor((reply.openUntil ?? 0) / 1000)}:R>.`,
  );
  const shown = calls.map(({ tool, json }) => `**${literal(tool)}**\n\`\`\`json\n${json}\n\`\`\``);
  const whole = lines(lead, reply.text, ...shown, expiry);
  if (noFiles || whole.length <= MAX_REQUEST_CHARS)
    return { contents: splitMessage(whole, MAX_REQUEST_CHARS), files: [] };

  const names = clip(calls.map(({ tool }) => literal(tool)).join(", "), PREVIEW_CHARS);
  const text = calls.map(({ tool, json }) => `${tool}\n${json}\n`).join("\n");
  return {
    contents: [lines(lead, reply.text, `**${names}**: the file has exactly what will run.`, expiry)],
    files: [textFile("request.txt", text, "What will run")],
  };
}

/** The escapes mean the same in JSON. */
function visibleJson(value: unknown): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value ?? {}, undefined, 2).replaceAll(
    /`(?=``)|[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu,
    (character) => character.split("").map(escape).join(""),
  );
}

function footer({ kind, agent, toolsUsed, credits }: Reply): string | undefined {
  if (kind !== "answer") return undefined;
  const more = toolsUsed.length > MAX_TOOLS_NAMED ? ", …" : "";
  const tools = toolsUsed.slice(0, MAX_TOOLS_NAMED).map(literal).join(", ") + more;
  return smallPrint([literal(agent), tools, ...credits.map(creditLink)].filter(Boolean).join(" · "));
}

function uploads(attachments: readonly Attachment[], noFiles?: string): { files: Upload[]; unsent: string[] } {
  const [files, unsent]: [Upload[], string[]] = [[], []];
  let room = MAX_UPLOAD_BYTES;
  for (const { name, mediaType, base64, description } of attachments) {
    const data = Buffer.from(base64, "base64");
    const fits = files.length < MAX_FILES && data.length <= Math.min(room, MAX_FILE_BYTES);
    if (noFiles || !fits) unsent.push(`I could not attach ${name}: ${noFiles ?? "it is more than Discord takes"}.`);
    else {
      files.push({ name, data, contentType: mediaType, description });
      room -= data.length;
    }
  }
  return { files, unsent };
}

function textFile(name: string, text: string, description: string): Upload {
  return { name, data: Buffer.from(text), contentType: "text/plain; charset=utf-8", description };
}

/** An answer that was cut off in a code block would take the small print in with it. */
function closeFence(text: string): string {
  const fences = text.match(/`{3,}/g) ?? [];
  return fences.length % 2 === 1 && /^```[^`]*$/.test(text.slice(text.lastIndexOf("\n```") + 1))
    ? `${text}\n\`\`\``
    : text;
}

function append(contents: readonly string[], ending: string): string[] {
  const last = lines(contents.at(-1), ending);
  return last.length <= MAX_CONTENT ? [...contents.slice(0, -1), last] : [...contents, ...splitMessage(ending)];
}

function lines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n");
}
