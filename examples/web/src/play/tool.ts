import { delay, type Session } from "frametide";
import type { Ask } from "../../shared/calls.js";
import { distance } from "../../shared/geometry.js";
import type { Block } from "../../shared/items.js";
import { TOOL_COOLDOWN_MS } from "../../shared/tuning.js";
import { FIRE } from "../../shared/world.js";
import { showToast } from "../ui/notices.js";
import type { Aim } from "./aim.js";

/** What a player is about to build. With none, they dig. */
export interface Hand {
  readonly block: Block;
  readonly isSlope: boolean;
}

/** Turns clicks into calls. The referee enforces the cooldown; waiting for it here only spares a refusal. */
export class Tool {
  readonly #session: Session;
  readonly #ask: Ask;
  readonly #onDug: (aim: Aim) => void;
  #isBusy = false;
  /** The latest click that came too soon. */
  #next: (() => Promise<boolean>) | undefined;

  constructor(session: Session, ask: Ask, onDug: (aim: Aim) => void) {
    this.#session = session;
    this.#ask = ask;
    this.#onDug = onDug;
  }

  /** `aim` is asked when the click's turn comes, since the last click may have changed what is there. */
  use(aim: () => Aim | undefined, hand: Hand | undefined, yaw: number): void {
    this.#next = () => this.#apply(aim(), hand, yaw);
    // Only the end of the session can fail it, and the game hears of that anyway.
    if (!this.#isBusy) this.#work().catch(() => undefined);
  }

  async #work(): Promise<void> {
    this.#isBusy = true;
    for (let click = this.#next; click; click = this.#next) {
      this.#next = undefined;
      const wasDone = await click();
      if (wasDone) await this.#session.run(delay(TOOL_COOLDOWN_MS));
    }
    this.#isBusy = false;
  }

  async #apply(aim: Aim | undefined, hand: Hand | undefined, yaw: number): Promise<boolean> {
    if (!aim) {
      showToast("That is too far away.");
      return false;
    }
    if (distance(aim.solid, FIRE) === 0) return this.#ask("feed", undefined);
    if (!hand) {
      const isDug = await this.#ask("dig", { at: aim.solid });
      if (isDug) this.#onDug(aim);
      return isDug;
    }
    // A slope rises away from the camera.
    const slope = hand.isSlope ? -Math.round(yaw / (Math.PI / 2)) & 3 : undefined;
    return this.#ask("build", { at: aim.air, block: hand.block, slope });
  }
}
