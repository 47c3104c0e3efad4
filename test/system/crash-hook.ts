// Loaded into the bot with --import. After SIGUSR2 it counts store writes and outgoing calls, and dies at CRASH_AT.
import { subscribe } from "node:diagnostics_channel";
import { writeSync } from "node:fs";

let step: number | undefined;
let last = "";
let isSaved = false;

function report(msg: string) {
  writeSync(1, `${JSON.stringify({ level: "info", msg })}\n`);
}

function reach(what: string) {
  // One write of several keys is one step.
  if (step === undefined || (what === last && what.startsWith("wrote usage"))) return;
  last = what;
  isSaved ||= what === "wrote questions";
  if (++step !== Number(process.env.CRASH_AT)) return;
  report(`Crashing: ${what}${isSaved ? ", with the question saved" : ""}`);
  process.kill(process.pid, "SIGKILL");
}

process.on("SIGUSR2", () => {
  step = 0;
  report("Counting steps");
});

subscribe("errand:store:write", (message) => {
  const { table, phase } = message as { table: string; phase: string };
  // Just before any later write, the world is as it was just after the step before.
  if (phase === "after") reach(`wrote ${table}`);
  else if (step === 0) reach(`about to write ${table}`);
});

const CALLS = [
  "undici:request:create",
  "undici:request:headers",
  "http.client.request.start",
  "http.client.response.finish",
];
for (const name of CALLS)
  subscribe(name, (message) => {
    const { method, path } = (message as { request: { method: string; path: string } }).request;
    reach(`${name} ${method} ${path}`);
  });
