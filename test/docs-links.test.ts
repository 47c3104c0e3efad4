import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

function tokensOf(file: string) {
  const tokens = [];
  void marked.walkTokens(marked.lexer(readFileSync(file, "utf8")), (token) => void tokens.push(token));
  return tokens;
}

function relativeLinksIn(file: string): string[] {
  return tokensOf(file)
    .flatMap(({ type, href, text }) =>
      type === "html" ? [...text.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, target]) => target) : (href ?? []),
    )
    .filter((link) => !URL.canParse(link));
}

/** As GitHub makes them from the headings. */
function anchorsIn(file: string): string[] {
  return tokensOf(file)
    .filter(({ type }) => type === "heading")
    .map(({ text }) =>
      text
        .toLowerCase()
        .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
}

function resolves(from: string, link: string): boolean {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (!anchor || anchorsIn(target).includes(anchor));
}

test.each(globSync(["README.md", "docs/*.md"], { cwd: ROOT }))("every relative link in %s resolves", (page) => {
  const file = join(ROOT, page);
  expect(relativeLinksIn(file).filter((link) => !resolves(file, link))).toEqual([]);
});

test("the check sees links and pictures, and refuses a missing file or heading", () => {
  const readme = join(ROOT, "README.md");
  expect(relativeLinksIn(readme)).toEqual(expect.arrayContaining(["docs/cli.md", "docs/images/chart.png"]));
  const links = ["docs/cli.md#errand-doctor---model", "docs/cli.md#nothing", "docs/nothing.md", "#nothing"];
  expect(links.map((link) => resolves(readme, link))).toEqual([true, false, false, false]);
});
