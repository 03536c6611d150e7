// The world's variables. Players write none of them.
import type { Vec3 } from "frametide";
import type { Item, Product, Stack } from "./items.js";

/** The server's own list of who is "here" or "away". */
export const ONLINE = "online/";
export const POSES = "pose/";
/** Only its player reads what is under `own/ID/`. */
export const OWN = "own/";

export const poseOf = (player: string): string => POSES + player;
export const ownOf = (player: string): string => `${OWN}${player}/`;
export const bagOf = (player: string, item: Item): string => `${ownOf(player)}bag/${item}`;
export const jobOf = (player: string): string => `${ownOf(player)}job`;
export const chillOf = (player: string): string => `${ownOf(player)}chill`;
/** The id of whoever made an offer follows this. */
export const offersTo = (player: string): string => `${ownOf(player)}offer/`;

export const SKY = "sky/";
export const Sky = {
  /** The world's time at the first dawn, in milliseconds. */
  began: `${SKY}began`,
  night: `${SKY}night`,
} as const;

export const ROUND = "round/";
export const Round = {
  number: `${ROUND}number`,
  phase: `${ROUND}phase`,
  secondsLeft: `${ROUND}left`,
  fire: `${ROUND}fire`,
  dug: `${ROUND}dug`,
  built: `${ROUND}built`,
} as const;

export type Phase = "waiting" | "burning" | "won" | "lost";

/** Where the referee has a player's feet. */
export interface Pose extends Vec3 {
  readonly yaw: number;
  /** The world's unscaled time up to which the player's moves have been paid for. */
  readonly paidUntilMs: number;
  /** Counts the times that the referee has put the player in the camp. */
  readonly placed: number;
}

export interface Job {
  readonly product: Product;
  /** By the world's scaled clock. */
  readonly endsAtMs: number;
}

export interface Terms {
  /** What the player who offers gives, and what they ask for it. */
  readonly give: Stack;
  readonly take: Stack;
}
