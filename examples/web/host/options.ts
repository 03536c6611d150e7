import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

/** Returns the path of something in the example's folder. */
export function pathOf(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}

/** npm runs a script in its package's folder, but a path is meant from where npm was run. */
export function userPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? "", path);
}

export interface Options {
  readonly host: string;
  readonly port: number;
  /** The folder of the secrets and the saved world. */
  readonly data: string;
  /** The folder in which the server records matches, if it does. */
  readonly record: string | undefined;
  readonly behindProxy: boolean;
  /** Builds the page again whenever it is loaded. */
  readonly dev: boolean;
}

export function readOptions(): Options {
  const { values } = parseArgs({
    options: {
      host: { type: "string", default: "127.0.0.1" },
      port: { type: "string", default: "7780" },
      data: { type: "string", default: pathOf("data") },
      record: { type: "string" },
      "behind-proxy": { type: "boolean", default: false },
      dev: { type: "boolean", default: false },
    },
  });
  const { host, port, data, dev } = values;
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    throw new Error(`--port is "${port}"; it must be from 1 to 65535, or 0 for any`);
  }
  const record = values.record && userPath(values.record);
  return { host, port: Number(port), data: userPath(data), record, behindProxy: values["behind-proxy"], dev };
}
