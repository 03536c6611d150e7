// The whole backend. A name gets a new guest account, and a pass gets the account that it is for.
import { randomBytes } from "node:crypto";
import { jsonOf } from "frametide";
import { nameOf, playerId } from "../shared/player-id.js";
import { tidyLine } from "../shared/text.js";
import { MAX_NAME_LENGTH } from "../shared/tuning.js";
import { RateLimit } from "./rate-limit.js";
import type { Tokens } from "./tokens.js";

export interface Answer {
  readonly status: number;
  readonly body: { pass: string; ticket: string } | { error: string };
}

export class SignIn {
  readonly #tokens: Tokens;
  readonly #newAccounts = new RateLimit(20, 60_000);

  constructor(tokens: Tokens) {
    this.#tokens = tokens;
  }

  /** `request` should be `{ name, pass }`. Without a valid pass for that name, the account is new. */
  async answer(request: unknown, address: string): Promise<Answer> {
    const fields = jsonOf(request) ?? {};
    const name = tidyLine(fields.name, MAX_NAME_LENGTH);
    if (!name) return { status: 400, body: { error: `A name has 1 to ${MAX_NAME_LENGTH} characters.` } };
    let player = await this.#tokens.verify("pass", fields.pass);
    if (!player || nameOf(player) !== name) {
      if (!this.#newAccounts.allows(address))
        return { status: 429, body: { error: "Too many new players from here." } };
      player = playerId(name, randomBytes(8).toString("hex"));
    }
    const [pass, ticket] = await Promise.all([this.#tokens.sign("pass", player), this.#tokens.sign("ticket", player)]);
    return { status: 200, body: { pass, ticket } };
  }
}
