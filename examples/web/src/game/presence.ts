import { hold, jsonOf, type Session, type Value } from "frametide";

export interface Player {
  readonly name: string;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly yaw: number;
}

const PREFIX = "players/";
const SEND_EVERY_MS = 100;

/** Any client may write a variable, so what it holds is checked. */
function parsePlayer(value: Value): Player | undefined {
  const player = jsonOf<Player>(value);
  if (!player) return undefined;
  const { name, x, y, z, yaw } = player;
  return typeof name === "string" && [x, y, z, yaw].every(Number.isFinite) ? player : undefined;
}

/** Who is here. Each player holds a variable, which the kernel removes when their session ends, however it does. */
export class Presence {
  readonly others = new Map<string, Player>();
  readonly id: string;
  readonly #session: Session;
  #sent = "";
  #sentAt = -Infinity;

  constructor(session: Session) {
    this.#session = session;
    this.id = PREFIX + String(session.info.ownerId);
  }

  /** Tells the others where this player is, if that has changed. */
  announce(player: Player): void {
    const pose = JSON.stringify(player);
    if (pose === this.#sent || performance.now() < this.#sentAt + SEND_EVERY_MS) return;
    [this.#sent, this.#sentAt] = [pose, performance.now()];
    this.#session.forget(hold(this.id, player).named("presence").replacing("presence"));
  }

  /** Keeps `others` current until the session ends. */
  async follow(onChange: () => void): Promise<void> {
    for await (const { variables } of this.#session.watch(PREFIX)) {
      for (const [id, value] of variables) {
        const player = id === this.id ? undefined : parsePlayer(value);
        if (player) this.others.set(id, player);
        else this.others.delete(id);
      }
      onChange();
    }
  }
}
