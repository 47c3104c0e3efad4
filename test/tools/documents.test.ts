import { describe, expect, it } from "vitest";
import { documentKind, MAX_DOCUMENT_BYTES, MAX_DOCUMENT_CHARS, readDocument } from "../../src/tools/documents/index.ts";
import { makePdf } from "./pdf.ts";

const read = (name, content, mediaType?) => readDocument({ name, mediaType, bytes: Buffer.from(content) });

it.each([
  ["notes.TXT", undefined, "text"],
  ["main.ts", "video/mp2t", "text"],
  ["Dockerfile", null, "text"],
  ["feed", "application/atom+xml", "text"],
  ["page.php", "text/html; charset=utf-8", "html"],
  ["paper.pdf", "application/octet-stream", "pdf"],
  ["photo.png", "image/png", undefined],
  ["report.docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document", undefined],
])("takes %s (%s) for %s", (name, type, kind) => {
  expect(documentKind(name, type)).toBe(kind);
});

describe("text", () => {
  const saved = "\ufeffcafé\r\nnaïve";
  it.each([
    ["UTF-8 with a mark", Buffer.from(saved), undefined],
    ["UTF-16", Buffer.from(saved, "utf16le"), "text/plain; charset=utf-8"],
    ["big-endian UTF-16", Buffer.from(saved, "utf16le").swap16(), undefined],
    ["a named encoding", Buffer.from(saved.slice(1), "latin1"), "text/plain; charset=ISO-8859-1"],
  ])("reads %s", async (_, bytes, type) => {
    expect(await read("a.txt", bytes, type)).toEqual({ text: "café\nnaïve", truncated: false });
  });

  it("cuts a long file and says so", async () => {
    expect(await read("a.log", "é".repeat(500_000))).toEqual({ text: "é".repeat(MAX_DOCUMENT_CHARS), truncated: true });
    expect((await read("a.log", "é".repeat(MAX_DOCUMENT_CHARS))).truncated).toBe(false);
  });
});

describe("HTML", () => {
  it("keeps the title and the main text", async () => {
    const page = `<title>Menu</title><nav>Home</nav><p>Cookies</p><main><h1>Lunch</h1><script>let x</script><p>Fish &amp; <a href="/c">chips</a></p>
      <table><tr><th>Day<th>Price<tr><td>Monday<td>5</table></main><footer>Legal</footer>`;
    expect((await read("a.html", page)).text).toBe("Menu\n\nLunch\n\nFish & chips\n\nDay | Price\nMonday | 5");
  });

  it("keeps powers and old prices from running into their neighbours", async () => {
    const page = "<p>10<sup>6</sup> m<sup>2</sup> for <del>£20</del>15<p><s>9</s>8";
    expect((await read("a.html", page)).text).toBe("10^6 m^2 for ~~£20~~15\n\n~~9~~8");
  });

  it("honours a meta charset", async () => {
    expect((await read("a.html", Buffer.from('<meta charset="windows-1252"><p>café', "latin1"))).text).toBe("café");
  });

  it("reads deep nesting, up to a limit", async () => {
    expect((await read("a.html", `${"<div>".repeat(1000)}Deep`)).text).toBe("Deep");
    await expect(read("a.html", "<div>".repeat(1e6))).rejects.toThrow("over 1000 deep");
  });
});

describe("PDF", () => {
  it("reads every page, and leaves the caller's bytes whole", async () => {
    const bytes = makePdf(["First", "Second"]);
    expect(await readDocument({ name: "a.pdf", bytes })).toEqual({ text: "First\n\nSecond", truncated: false });
    expect(bytes).toEqual(makePdf(["First", "Second"]));
  });

  it("stops at 200 pages", async () => {
    const { text, truncated } = await read("a.pdf", makePdf(Array.from({ length: 201 }, (_, i) => `Page ${i + 1}`)));
    expect([text.slice(-8), truncated]).toEqual(["Page 200", true]);
  });

  it("can be stopped, and the next file is read", async () => {
    const stop = new AbortController();
    const reading = readDocument({ name: "a.pdf", bytes: makePdf(Array(200).fill("Text")) }, stop.signal);
    setImmediate(() => stop.abort(new Error("Stopped")));
    await expect(reading).rejects.toThrow(/^Stopped$/);
    expect((await read("b.pdf", makePdf(["Next"]))).text).toBe("Next");
  });
});

const LOCK = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >>`;

it.each([
  ["a.zip", "Only text", "PK"],
  ["a.txt", "binary", "a\0b"],
  ["a.txt", "empty", " \n"],
  ["a.txt", "over 10 MB", Buffer.alloc(MAX_DOCUMENT_BYTES + 1)],
  ["a.html", "JavaScript", "<title>App</title><script>start()</script>"],
  ["a.pdf", "damaged", "not a PDF"],
  ["a.pdf", "scan", makePdf([""])],
  ["a.pdf", "password", makePdf(["Secret"], LOCK)],
])("refuses %s: %s", async (name, cause, content) => {
  await expect(read(name, content)).rejects.toThrow(new RegExp(`^Could not read ${name}.*${cause}`));
});
