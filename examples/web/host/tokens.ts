import { jwtVerify, SignJWT } from "jose";
import { FORGET_AFTER_DAYS } from "../shared/tuning.js";

/** A browser keeps a pass, which only the backend takes. The server takes a ticket, which soon expires. */
const LIFETIMES = { pass: `${FORGET_AFTER_DAYS} days`, ticket: "10 minutes" } as const;
/** It is the token's audience. */
export type TokenKind = keyof typeof LIFETIMES;

/** Signs and verifies players' tokens. They hold all that there is to an account, so the backend stores nothing. */
export class Tokens {
  readonly #key: Uint8Array;

  constructor(secret: string) {
    this.#key = new TextEncoder().encode(secret);
  }

  sign(kind: TokenKind, player: string): Promise<string> {
    const token = new SignJWT().setProtectedHeader({ alg: "HS256" }).setSubject(player).setAudience(kind);
    return token.setExpirationTime(LIFETIMES[kind]).sign(this.#key);
  }

  /** Returns the player's id, or undefined if the token is forged, expired or of the other kind. */
  async verify(kind: TokenKind, token: unknown): Promise<string | undefined> {
    if (typeof token !== "string") return undefined;
    const verified = await jwtVerify(token, this.#key, { algorithms: ["HS256"], audience: kind }).catch(
      () => undefined,
    );
    return verified?.payload.sub;
  }
}
