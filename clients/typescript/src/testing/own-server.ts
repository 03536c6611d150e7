import { createHmac, randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "../arguments.js";
import { performance } from "../timers.js";
import { startServer, type TestServer } from "./server.js";

const TOKEN_SECONDS = 3600;

/** What a test's world needs of its server. */
export interface Needs {
  readonly assets: string | undefined;
  readonly signedPlayers: boolean;
  readonly data: boolean;
  /** Replaces the default max-request-bytes. */
  readonly requestBytes?: number | undefined;
}

interface Secrets {
  readonly adminToken: string;
  readonly jwtKey: string;
}

function newSecret(): string {
  return randomBytes(32).toString("hex");
}

function base64Json(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

async function writeSecret(folder: string, name: string, secret: string): Promise<string> {
  const path = join(folder, name);
  await writeFile(path, secret, { mode: 0o600 });
  return path;
}

async function remove(folder: string | undefined): Promise<void> {
  if (folder !== undefined) await rm(folder, { recursive: true, force: true });
}

/** A server that the kit has started for a test, with the keys and the data folder that it made for it. */
export class OwnServer {
  readonly #args: readonly string[];
  readonly #folder: string | undefined;
  readonly #secrets: Secrets | undefined;
  #running: TestServer;

  static async start({ assets, signedPlayers, data, requestBytes }: Needs): Promise<OwnServer> {
    const args = assets === undefined ? [] : ["--assets", assets];
    if (requestBytes !== undefined) args.push(`--max-request-bytes=${requestBytes}`);
    const folder = signedPlayers || data ? await mkdtemp(join(tmpdir(), "frametide-test-")) : undefined;
    const secrets = signedPlayers ? { adminToken: newSecret(), jwtKey: newSecret() } : undefined;
    try {
      if (folder && data) args.push("--data", join(folder, "data"));
      if (folder && secrets) {
        args.push("--admin-token-file", await writeSecret(folder, "admin", secrets.adminToken));
        args.push("--jwt-key-file", await writeSecret(folder, "key", secrets.jwtKey));
      }
      return new OwnServer(await startServer({ args }), args, folder, secrets);
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  private constructor(running: TestServer, args: string[], folder: string | undefined, secrets: Secrets | undefined) {
    this.#running = running;
    this.#args = args;
    this.#folder = folder;
    this.#secrets = secrets;
  }

  get address(): string {
    return this.#running.address;
  }

  get httpAddress(): string {
    return this.#running.httpAddress;
  }

  /** Set if it admits signed players, and so wants a token of everyone. */
  get adminToken(): string | undefined {
    return this.#secrets?.adminToken;
  }

  /** Returns a player's token, if the server admits signed players. */
  sign(player: string): string | undefined {
    if (!this.#secrets) return undefined;
    // The test may have faked Date, and the server reads the real clock.
    const now = Math.floor((performance.timeOrigin + performance.now()) / 1000);
    const claims = { sub: text("the player's id", player), exp: now + TOKEN_SECONDS };
    const signed = `${base64Json({ alg: "HS256", typ: "JWT" })}.${base64Json(claims)}`;
    return `${signed}.${createHmac("sha256", this.#secrets.jwtKey).update(signed).digest("base64url")}`;
  }

  /** Starts it again on the same data, at new ports. */
  async restart(crash: boolean): Promise<void> {
    if (crash) process.kill(this.#running.pid, "SIGKILL");
    await this.#running.stop();
    this.#running = await startServer({ args: this.#args });
  }

  async stop(): Promise<void> {
    await this.#running.stop();
    await remove(this.#folder);
  }
}
