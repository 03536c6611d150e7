// All that a player can ask of the referee.
import { call, type Session, type Vec3 } from "frametide";
import type { Block, Product } from "./items.js";
import type { Pose, Terms } from "./state.js";

export interface Requests {
  join: undefined;
  /** `path` has the places that the feet went through since the last move. */
  move: { path: readonly Vec3[]; yaw: number };
  dig: { at: Vec3 };
  /** `slope` is the way that a slope rises: north, east, south or west, from 0. */
  build: { at: Vec3; block: Block; slope?: number | undefined };
  craft: { product: Product };
  feed: undefined;
  offer: Terms & { to: string };
  answer: Terms & { from: string; accept: boolean };
  say: { text: string };
}

export type Method = keyof Requests;
export type Reply<M extends Method> = M extends "join" ? Pose : undefined;

/** Calls the referee for a player, tells them of a refusal, and returns whether it agreed. */
export type Ask = <M extends Method>(method: M, request: Requests[M]) => Promise<boolean>;

/** The topic on which the referee passes on what players say. */
export const CHAT = "chat";

export interface ChatLine {
  readonly from: string;
  readonly text: string;
}

/** Calls the referee. A refusal is a `TaskError` with the reason `RAISED`, whose `detail` is for the player to read. */
export async function ask<M extends Method>(session: Session, method: M, request: Requests[M]): Promise<Reply<M>> {
  const { value } = await session.run(call(method, request));
  return value as Reply<M>;
}
