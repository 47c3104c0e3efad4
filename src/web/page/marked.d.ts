// The server answers for ./marked.js with the package's own module.
export * from "marked";
