import { parseArgs } from "node:util";
import { readEnv } from "../env.ts";
import { claimShards, copyStore, storeEnvSchema, storeSettings } from "../store/index.ts";

export async function main(args: string[]): Promise<number> {
  const [url, ...extra] = parseArgs({ args, allowPositionals: true }).positionals;
  if (!url || extra.length > 0) throw new Error("Name one target, as in: errand copy-store redis://localhost:6379");
  const from = storeSettings(readEnv(storeEnvSchema).values);
  // A bot that still ran would go on writing what the copy has passed.
  const release = await claimShards(from.url, "all");
  const counts = await copyStore(from, { ...from, url });
  release();
  for (const [table, count] of Object.entries(counts)) console.log(`${table.padEnd(12)}${count}`);
  console.log("Copied. Set STORE_URL to the new store, and start Errand.");
  return 0;
}
