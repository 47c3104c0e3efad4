type Write = (fields: Record<string, unknown>, message: string) => void;

/** The part of a pino logger that Errand uses. An error goes in the field `err`; message text goes in no field. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

const ignore: Write = () => {};

export const SILENT: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
