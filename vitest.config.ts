import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    testTimeout: 30_000,
    hookTimeout: 30_000,
    projects: [
      {
        extends: true,
        test: { name: "standalone", include: ["test/**/*.test.ts"], exclude: ["test/external/**"] },
      },
      // These need Redis, PostgreSQL, llama.cpp, Chromium or outside recordings, which `.ci/run` provides.
      { extends: true, test: { name: "external", include: ["test/external/**/*.test.ts"] } },
    ],
  },
});
