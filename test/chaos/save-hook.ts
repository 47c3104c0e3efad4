// Loaded into the bot with --import. It names each question as it is saved.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync } from "node:fs";

subscribe("errand:store:write", (message) => {
  const { table, key, phase } = message as { table: string; key: string; phase: string };
  if (table === "questions" && phase === "after") appendFileSync("saved.txt", `${key}\n`);
});
