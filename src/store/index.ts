export { copyStore } from "./copy.ts";
export { openStore } from "./open.ts";
export { storeEnvSchema, type StoreSettings, storeSettings } from "./settings.ts";
export { claimShards } from "./shard-claim.ts";
export { type Store, StoreError, type Table, type TableName, TABLES, type TableSpec } from "./table.ts";
