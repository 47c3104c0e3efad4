export type DocumentKind = "text" | "html" | "pdf";

const TEXT_ENDINGS = new Set(
  `txt text md markdown mdx rst adoc org tex bib log csv tsv srt vtt ics vcf eml diff patch
  json jsonc json5 jsonl ndjson ipynb yaml yml toml ini cfg conf config properties env lock xml svg plist
  js mjs cjs jsx ts mts cts tsx vue svelte astro css scss sass less py pyi rb php pl lua luau r jl go rs zig nim
  c h cc cpp cxx hpp cs fs vb java kt kts scala groovy gradle swift m mm dart ex exs erl hs ml clj lisp el gd
  sh bash zsh fish ps1 bat cmd sql graphql proto tf nix asm s ino glsl hlsl sol cmake mk service
  dockerfile makefile readme license gitignore editorconfig`.split(/\s+/),
);
const TEXT_TYPE = /^text\/|^application\/(.+\+)?(json|xml|yaml|toml|sql|javascript|x-(sh|yaml|ndjson|javascript))$/;

/** How a file would be read, or undefined when it cannot be. Needs no download. */
export function documentKind(name: string, mediaType?: string | null): DocumentKind | undefined {
  const type = mediaType?.split(";")[0]?.trim().toLowerCase() ?? "";
  const ending = name.toLowerCase().split(".").at(-1) ?? "";
  if (type === "application/pdf") return "pdf";
  if (type === "text/html" || type === "application/xhtml+xml") return "html";
  if (TEXT_TYPE.test(type)) return "text";
  // Media types are often missing or wrong: TypeScript is served as video.
  if (ending === "pdf") return "pdf";
  if (/^x?html?$/.test(ending)) return "html";
  return TEXT_ENDINGS.has(ending) ? "text" : undefined;
}
