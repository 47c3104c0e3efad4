import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";

/** One at a time, so that drawing never takes all the threads that files and name look-ups need too. */
const queue = new PQueue({ concurrency: 1 });
const MOST_WAITING = 50;

const pictures = new LRUCache<string, Promise<string>>({ max: MOST_WAITING });

/** A PNG in base64, drawn off the main thread. None when so many wait that it would make its answer late. */
export async function toPng(svg: string): Promise<string | undefined> {
  let picture = pictures.get(svg);
  if (!picture && queue.size < MOST_WAITING) {
    picture = queue.add(() => render(svg).finally(freePixels));
    pictures.set(svg, picture);
    picture.catch(() => pictures.delete(svg));
  }
  return picture;
}

async function render(svg: string): Promise<string> {
  const { renderAsync } = await import("@resvg/resvg-js");
  const font = createRequire(import.meta.url).resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf");
  const image = await renderAsync(svg, { font: { loadSystemFonts: false, fontFiles: [font] }, logLevel: "off" });
  return image.asPng().toString("base64");
}

let collect: NodeJS.GCFunction | undefined;

/**
 * resvg holds 2 MB of pixels for each image until V8 collects its small wrapper, which V8 sees no reason to do,
 * so a burst of charts would take hundreds of megabytes for good. Collecting the young objects is quick.
 */
function freePixels(): void {
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc") as NodeJS.GCFunction;
  }
  setImmediate(() => collect?.({ type: "minor" }));
}
