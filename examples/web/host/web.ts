import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Options } from "./options.js";
import { buildPage, type PageFile } from "./page.js";
import { relay } from "./relay.js";
import { SignIn, type Answer } from "./sign-in.js";
import type { Tokens } from "./tokens.js";

const MAX_BODY_BYTES = 2048;
const MAX_CONNECTIONS = 1024;
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 10_000, connectionsCheckingInterval: 2000 };
const HEADERS = {
  "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
};

function send(response: ServerResponse, status: number, type: string, content: Uint8Array | string): void {
  response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(content);
}

/** The one port that faces players. It has the page, the sign-in and the WebSockets. */
export class Web {
  /** The HOST:PORT of the server's WebSockets. Until it is set, players are asked to wait. */
  serverAddress: string | undefined;
  readonly #options: Options;
  readonly #tokens: Tokens;
  readonly #signIn: SignIn;
  #page: Promise<ReadonlyMap<string, PageFile>> | undefined;

  constructor(options: Options, tokens: Tokens) {
    this.#options = options;
    this.#tokens = tokens;
    this.#signIn = new SignIn(tokens);
  }

  /** Returns the page's URL. */
  async listen(): Promise<string> {
    const { host, port } = this.#options;
    const http = createServer(TIMEOUTS, (request, response) => {
      this.#answer(request, response).catch(() => response.destroy());
    });
    http.on("upgrade", (request, socket) => void relay(request, socket, this.#tokens, this.serverAddress));
    http.maxConnections = MAX_CONNECTIONS;
    await once(http.listen(port, host), "listening").catch((cause: unknown) => {
      const isTaken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
      throw isTaken ? new Error(`port ${port} is in use; stop what has it, or add -- --port with another`) : cause;
    });
    await this.#files(false);
    return `http://${host.includes(":") ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`;
  }

  #files(fresh: boolean): Promise<ReadonlyMap<string, PageFile>> {
    if (fresh || !this.#page) this.#page = buildPage(!this.#options.dev);
    return this.#page;
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    if (request.method === "POST" && path === "/sign-in") {
      const { status, body } = await this.#answerSignIn(request);
      send(response, status, "application/json", JSON.stringify(body));
      return;
    }
    const file = (await this.#files(this.#options.dev && path === "/")).get(path);
    if (file) send(response, 200, file.type, file.content);
    else send(response, 404, "text/plain", "There is no such page.");
  }

  async #answerSignIn(request: IncomingMessage): Promise<Answer> {
    if (!this.serverAddress) return { status: 503, body: { error: "The game is starting." } };
    const isSmall = Number(request.headers["content-length"]) <= MAX_BODY_BYTES;
    if (!isSmall) return { status: 413, body: { error: `Send a Content-Length of at most ${MAX_BODY_BYTES}.` } };
    return this.#signIn.answer(await json(request).catch(() => undefined), this.#addressOf(request));
  }

  /** A proxy adds the last entry of X-Forwarded-For. The others are whatever the client sent. */
  #addressOf({ headers, socket }: IncomingMessage): string {
    const forwarded = this.#options.behindProxy ? headers["x-forwarded-for"] : undefined;
    return forwarded?.toString().split(",").at(-1)?.trim() ?? socket.remoteAddress ?? "";
  }
}
