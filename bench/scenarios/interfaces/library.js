// A program that uses the built library.
import { lookup } from "node:dns";
import { Agent, builtInTools, run } from "../../../dist/src/index.js";
import { requests } from "../../rig/probe.js";
import { pageText } from "../../../src/tools/read-page.ts";

const agent = new Agent({ name: "assistant", tools: Object.values(builtInTools()) });

Object.assign(requests, {
  run: async (text) => (await run(agent, text)).finalOutput,
  /** `read_page` reads only public addresses. This is its source, allowed the benchmark's own server alone. */
  readPage: (link) => pageText(link, { network: { lookup, allows: (address) => address === "127.0.0.1" } }),
});
console.log("Waiting for a question.");
