import { recall, remember } from "./storage.js";

const TIMEOUT_MS = 8000;

/** The backend's own words for why it gave no ticket. */
export class SignInError extends Error {}

/** Returns a fresh ticket to the world. The pass that comes with it makes this name the same player next time. */
export async function signIn(name: string): Promise<string> {
  const key = `pass/${name}`;
  const response = await fetch("sign-in", {
    method: "POST",
    body: JSON.stringify({ name, pass: recall("localStorage", key) }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = (await response.json()) as { pass: string; ticket: string } | { error: string };
  if ("error" in answer) throw new SignInError(answer.error);
  remember("localStorage", key, answer.pass);
  return answer.ticket;
}
