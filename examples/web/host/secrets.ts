import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const ADMIN_TOKEN_FILE = "admin.token";
export const SIGNING_KEY_FILE = "signing.key";

export interface Secret {
  readonly path: string;
  readonly value: string;
}

/** Reads a secret of the data folder. The first start makes it, for this user's eyes only. */
export function openSecret(folder: string, name: string): Secret {
  const path = join(folder, name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileSync(path, randomBytes(32).toString("hex"), { mode: 0o600, flag: "wx", flush: true });
  return { path, value: readFileSync(path, "utf8").trim() };
}
