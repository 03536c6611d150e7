import type { SessionOptions } from "../session/options.js";
import type { OwnServer } from "./own-server.js";

/** Where a test's world runs: on a server that the kit started, or at the gRPC address of another. */
export type Place = OwnServer | string;

export function addressOf(place: Place): string {
  return typeof place === "string" ? place : place.address;
}

export function ownServerOf(place: Place): OwnServer | undefined {
  return typeof place === "string" ? undefined : place;
}

/** Adds the admin's token that the kit made for a place, if it made one. */
export function asAdmin(place: Place, options: SessionOptions): SessionOptions {
  const token = ownServerOf(place)?.adminToken;
  return token === undefined ? options : { ...options, token, getToken: undefined };
}
