import { expect, it, onTestFinished } from "vitest";
import { rigFor, run } from "../cli/pty.ts";
import { startLlama } from "./support/llama.ts";

it("fails a real server whose model talks nonsense", { timeout: 180_000 }, async () => {
  const llama = await startLlama({ replyTokens: 16 });
  onTestFinished(() => llama.close());
  const rig = await rigFor({ env: { OPENAI_BASE_URL: llama.url } });

  const checkUp = await run(rig, ["doctor"]);
  expect(checkUp.output).toMatch(/FAIL +Model/);
  expect(checkUp.status).toBe(1);

  const exam = await run(rig, ["doctor", "--model"]);
  expect(exam.output).toMatch(/Right tools +0 of 22/);
  expect(exam.output).toMatch(/Tokens a question +[1-9]\d+ in/);
  expect(exam.status).toBe(1);
});
