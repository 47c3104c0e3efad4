import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../agent/text.ts";
import { Connection } from "../../store/connection.ts";
import { IN_MEMORY, locate } from "../../store/location.ts";
import { assertUsable, hasMark } from "../../store/marks.ts";
import type { StoreSettings } from "../../store/settings.ts";
import { failed, type Finding, passed } from "./finding.ts";

/** Goes below `openStore`, which would create a missing store and encrypt a plain one. */
export async function checkStore(settings: StoreSettings): Promise<Finding> {
  const location = locate(settings.url);
  const { label } = location;
  if (location.kind === "sqlite" && location.path === IN_MEMORY)
    return { level: "warn", text: "It is in memory, so a restart loses all data.", mend: "Remove STORE_URL." };

  let connection: Connection | undefined;
  try {
    if (location.kind === "sqlite" && !existsSync(location.path)) {
      assertCreatable(location.path);
      return passed(`${label} will be made at the first start.`);
    }
    connection = await Connection.open(settings);
    await assertUsable(connection);
    // Deleting a key that never exists shows that the store takes writes, and changes nothing.
    await connection.delete("meta", "doctor");
    if (await hasMark(connection, "encrypted")) return passed(`${label}, encrypted.`);
    if (settings.encryptionKey) return passed(`${label}, to be encrypted at the next start.`);
    return { level: "info", text: `${label}, not encrypted.`, mend: "`errand setup` writes a STORE_ENCRYPTION_KEY." };
  } catch (error) {
    const needs = location.kind === "sqlite" ? "this user may write there" : "the server runs and takes writes";
    return failed(messageOf(error), `Check STORE_URL and STORE_ENCRYPTION_KEY, and that ${needs}.`);
  } finally {
    await connection?.close();
  }
}

function assertCreatable(path: string): void {
  const folder = dirname(path);
  if (existsSync(folder) || folder === path) accessSync(`${folder}/.`, constants.W_OK);
  else assertCreatable(folder);
}
