import * as fc from "fast-check";
import { expect, test } from "vitest";
import { toDiscordMarkdown } from "../../../src/discord/text/markdown.ts";

const RUNS = { seed: 1, numRuns: 500 };
const RULE = "─".repeat(16);
const joined = (units, maxLength, gap = "") =>
  fc.array(units, { maxLength, size: "max" }).map((list) => list.join(gap));

const CONVERTED = [
  ["#### Deep", "**Deep**"],
  ["###### A **bold** one ##", "**A bold one**"],
  ["> #### Quoted", "> **Quoted**"],
  ["$\\text{speed_limit}$", "speed\\_limit"],
  ["***", RULE],
  ["Above\n---\nBelow", `Above\n${RULE}\nBelow`],
  ["- [ ] to do\n  - [x] done", "- ☐ to do\n  - ☑ done"],
  ["1. [ ] loose\n\n2. [X] list", "1. ☐ loose\n\n2. ☑ list"],
  ['![A map](https://example.com/a_(b).png "Title")', "[A map](https://example.com/a_(b).png)"],
  ["![](https://example.com/a.png)", "https://example.com/a.png"],
  ["[![Badge](https://example.com/a.svg)](https://example.com)", "[Badge](https://example.com)"],
  ["![The chart](attachment://chart.png)", "The chart"],
  ["So $E = mc^2$, for $5 or $10.", "So E = mc², for $5 or $10."],
  ["Let $x$ be \\(\\alpha_1 \\le 20^\\circ\\text{C}\\)", "Let x be α₁ ≤ 20°C"],
  ["$$x = \\frac{-b \\pm \\sqrt{b^2 - 4ac}}{2a}$$", "x = (-b ± √(b² - 4ac))/(2a)"],
  ["\\[\na^2\n+ b^2\n\\]", "a² + b²"],
  ["$2\\frac{1}{2}$, $\\frac{1}{2}x$, $1/\\frac{2}{3}$, $\\sqrt{2}x$", "2 1/2, (1/2)x, 1/(2/3), √(2)x"],
  ["$\\sum_{i=1}^{n} x_b e^{i\\pi}$", "∑ᵢ₌₁ⁿ x\\_b e^(iπ)"],
  ["| Day | °C |\n|---|--:|\n| Monday | 9 |\n| Tue | 12 |", "```\nDay     °C\n------  --\nMonday   9\nTue     12\n```"],
  ["| Key | Use |\n|-|-|\n| **a** | `x | y` |\nAfter $x^2$", "**Key · Use**\n- **a**: `x | y`\nAfter x²"],
  [
    "City | Sky | Advice\n-|-|-\nBerlin | ☀️ | Hat<br>Water | extra\nOslo | | Coat",
    "**City: Berlin**\n- Sky: ☀️\n- Advice: Hat; Water\n- extra\n**City: Oslo**\n- Advice: Coat",
  ],
  ["- Item\n\n  | a | b |\n  |-|-|\n  | *c* | d |", "- Item\n\n  **a · b**\n  - ***c***: d"],
];

const KEPT = [
  "It costs $5 and $10, or $5-$10, US$3/$4, 5$ or 6$.",
  "From $1,000 to $2k; $$ or $$$ on the menu.",
  "$$ is mid, 2 = ok, and $$ again; $20 + $5 = $25.",
  "Set $HOME/$USER, ${a}_${b} and $my_var.$",
  "An escaped \\$x^2\\$ and \\[1\\] and \\![a](https://example.com).",
  "$\\begin{matrix} a & b \\end{matrix}$ and $\\unknown{x}$ and $x^{2$",
  "### Heading\n*  odd   spacing  \n+ __bold__ <@1> <t:1:R> ||spoiler||\n-# small",
  "`$x^2$` and ``a ` ![b](https://example.com)``",
  "https://example.com/$x^2$/a",
  "```md\n#### a\n\n| a |\n|-|\n---\n- [ ] $x^2$\n```",
  "~~~\n#### a\n~~~",
  "1. Step\n\n   ```sh\n   #### a\n\n\techo $a^b$\n   ```",
  "> ```\n> ---\n> ```",
  "<details>\n```\n#### a\n\n---\n```\n</details>",
  "[a]: https://example.com\n[a]: https://example.com",
];

test.each(CONVERTED)("converts %j", (text, shown) => {
  expect(toDiscordMarkdown(text)).toBe(shown);
});

test.each([...KEPT, "    #### indented $x^2$", "```\n#### cut off"])("keeps %j", (text) => {
  expect(toDiscordMarkdown(text)).toBe(text);
});

test("in any mix, each piece is converted or kept as it would be alone", async () => {
  const pieces = fc.array(fc.constantFrom(...CONVERTED, ...KEPT.map((text) => [text, text])), { maxLength: 12 });
  await fc.assert(
    fc.property(pieces, fc.constantFrom("\n", "\r\n"), (pairs, ending) => {
      const side = (index) =>
        pairs
          .map((pair) => pair[index])
          .join("\n\nText.\n\n")
          .replaceAll("\n", ending);
      expect(toDiscordMarkdown(side(0))).toBe(side(1));
    }),
    RUNS,
  );
});

const noise = joined(
  fc.constantFrom(
    ..."|-*_>#$^{}[]()!\\ \t\r\n\n\n".split(""),
    "- ",
    "> ",
    "|-|-|\n",
    "#### ",
    "[x] ",
    "\\frac",
    "7",
    "語",
  ),
  80,
);

test("a code block survives whatever it holds", async () => {
  await fc.assert(
    fc.property(noise, noise, (before, code) => {
      const block = `\n\n\`\`\`\n${code}\n\`\`\`\n`;
      expect(toDiscordMarkdown(before + block)).toContain(block);
    }),
    { ...RUNS, numRuns: 2000 },
  );
});

test("no word is lost from any text", async () => {
  const count = (text) => text.split("語").length;
  await fc.assert(
    fc.property(noise, (text) => {
      expect(count(toDiscordMarkdown(text))).toBeGreaterThanOrEqual(count(text));
    }),
    { ...RUNS, numRuns: 3000 },
  );
});

test.each([">", "> a\nb\n>", "- ", "[", "![", "*a ", "$a", "\\(", "\\[", "`", "|", "|a|\n|-|\n", "{", " ", "\n"])(
  "a flood of %j ends, with the rest intact",
  (unit) => {
    for (const size of [700, 19_000, 1_000_000]) {
      expect(toDiscordMarkdown(`#### a\n\n${unit.repeat(size / unit.length)}\n\nEnd`)).toMatch(/End$/);
    }
  },
);
