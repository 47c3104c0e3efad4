import { setImmediate as nextTurn } from "node:timers/promises";
import { Keyv, type KeyvStorageEntry } from "keyv";
import { type Backend, type Namespace, perNamespace, storeFailure } from "./backends/backend.ts";
import { type Cipher, createCipher, isEncrypted } from "./cipher.ts";
import { locate, type Location } from "./location.ts";
import { serialization, type StoredRecord, unreadable } from "./record.ts";
import type { StoreSettings } from "./settings.ts";
import { StoreError } from "./table.ts";

/** A Keyv for each namespace. It moves records without knowing their types, and throws only `StoreError`s. */
export class Connection {
  readonly location: Location;
  readonly #backend: Backend;
  readonly #cipher: Cipher;
  readonly #keyvs: Record<Namespace, Keyv>;
  #closed = false;

  static async open({ url, encryptionKey }: StoreSettings): Promise<Connection> {
    const location = locate(url);
    const cipher = await createCipher(encryptionKey);
    try {
      return new Connection(location, await connectBackend(location), cipher);
    } catch (error) {
      throw storeFailure(location, "open", error);
    }
  }

  private constructor(location: Location, backend: Backend, cipher: Cipher) {
    this.location = location;
    this.#backend = backend;
    this.#cipher = cipher;
    // No "error" listener: with one, Keyv would report a failed read as a missing key. The adapters check expiry.
    this.#keyvs = perNamespace(
      (name) => new Keyv({ store: backend.adapters[name], serialization, encryption: cipher, checkExpired: false }),
    );
  }

  /** A record that cannot be decoded comes back as an error in its place, so that the others stay usable. */
  async read(namespace: Namespace, keys: string[]): Promise<(StoredRecord | StoreError | undefined)[]> {
    const texts = await this.#call("read from", () => this.#keyvs[namespace].store.getMany<string>(keys));
    return Promise.all(texts.map((text) => this.#decode(namespace, text as string | undefined)));
  }

  async write(namespace: Namespace, records: { key: string; value: StoredRecord }[]): Promise<void> {
    await this.#call("write to", async () => {
      const keyv = this.#keyvs[namespace];
      const entries: KeyvStorageEntry<string>[] = [];
      for (const { key, value } of records)
        entries.push({ key, value: (await keyv.encode(value)) as string, expires: value.expires });
      if ((await keyv.store.setMany(entries))?.includes(false)) throw new Error("the write was refused");
    });
  }

  async delete(namespace: Namespace, key: string): Promise<void> {
    await this.#call("delete from", () => this.#keyvs[namespace].delete(key));
  }

  async *records(
    namespace: Namespace,
    horizon?: () => number,
  ): AsyncGenerator<[key: string, record: StoredRecord | StoreError]> {
    for await (const [key, text] of this.#texts(namespace, horizon)) {
      const record = await this.#decode(namespace, text);
      if (record) yield [key, record instanceof StoreError ? unreadable(namespace, key, record.message) : record];
    }
  }

  /** Encrypts what was stored without a key. Other processes may write meanwhile, and a crash loses nothing. */
  async encryptInPlace(namespace: Namespace): Promise<void> {
    for await (const [key, text] of this.#texts(namespace)) {
      if (isEncrypted(text)) continue;
      await this.#call("encrypt", () => this.#backend.swap(namespace, key, text, this.#cipher.encrypt(text)));
    }
  }

  async tidy(): Promise<void> {
    await this.#backend.tidy().catch((error: unknown) => {
      throw this.#failure("tidy", error);
    });
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#backend.close();
  }

  async *#texts(namespace: Namespace, horizon?: () => number): AsyncGenerator<[key: string, text: string]> {
    try {
      this.#assertOpen();
      for await (const page of this.#backend.scan(namespace, horizon)) {
        for (const [key, text] of page) if (text !== undefined) yield [key, text];
        // SQLite answers without ever leaving the current turn of the event loop.
        await nextTurn();
        this.#assertOpen();
      }
    } catch (error) {
      throw this.#failure("read from", error);
    }
  }

  async #decode(namespace: Namespace, text: string | undefined): Promise<StoredRecord | StoreError | undefined> {
    try {
      return (await this.#keyvs[namespace].decode(text)) as StoredRecord | undefined;
    } catch (error) {
      return this.#failure("read from", error);
    }
  }

  async #call<T>(action: string, call: () => Promise<T>): Promise<T> {
    try {
      this.#assertOpen();
      return await (this.#backend.limit?.(call()) ?? call());
    } catch (error) {
      throw this.#failure(action, error);
    }
  }

  #assertOpen(): void {
    if (this.#closed) throw new Error("it is closed");
  }

  #failure(action: string, error: unknown): StoreError {
    return storeFailure(this.location, action, error);
  }
}

async function connectBackend(location: Location): Promise<Backend> {
  switch (location.kind) {
    case "sqlite":
      return (await import("./backends/sqlite.ts")).connect(location.path);
    case "redis":
      return (await import("./backends/redis.ts")).connect(location.url);
    case "postgres":
      return (await import("./backends/postgres.ts")).connect(location.url);
  }
}
