import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { messageOf } from "../agent/text.ts";
import { claimShards, copyStore, storeSettings } from "../store/index.ts";
import { locate } from "../store/location.ts";
import { readVariables } from "./settings.ts";

export async function main(args: string[]): Promise<number> {
  const [url, ...extra] = parseArgs({ args, allowPositionals: true }).positionals;
  if (!url || extra.length > 0) throw new Error("Name one target, as in: errand copy-store redis://localhost:6379");
  const from = storeSettings(readVariables().values);
  const [source, target] = [locate(from.url), locate(url)];
  if (source.label === target.label) throw new Error("That is the store in use. Change STORE_URL only after the copy.");
  // Opening it would create it, and an empty copy would pass for a success.
  if (source.kind === "sqlite" && !existsSync(source.path))
    throw new Error(`There is no store to copy (${source.label}). Run this in the folder that the bot starts in.`);

  // A bot that still ran would go on writing what the copy has passed.
  const release = await claimShards(from.url, "all").catch((error: unknown) => {
    throw new Error(messageOf(error).replace(/Stop it, or .*/, "Stop it before you copy the store."));
  });
  const counts = await copyStore(from, { ...from, url }).finally(release);
  for (const [table, count] of Object.entries(counts)) console.log(`${table.padEnd(12)}${count}`);
  console.log(`Copied to ${target.label}. Set STORE_URL to it, and start Errand.`);
  return 0;
}
