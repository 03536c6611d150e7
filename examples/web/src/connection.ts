// Keeps a player in the world. The client resumes a lost connection by itself; this joins again when it cannot.
import { connect, isSessionError, isTaskError, type Session } from "frametide";
import { GRACE_MS, MAX_PLAYERS } from "../shared/tuning.js";
import { WORLD } from "../shared/world.js";
import { signIn, SignInError } from "./sign-in.js";
import { askToGoOn, showStatus } from "./ui/notices.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 4000;

function join(name: string): Promise<Session> {
  return connect(location.origin, {
    world: WORLD,
    clientName: "page",
    getToken: () => signIn(name),
    // A page that came without TLS, as on a home network, has nothing left to protect.
    plaintextToken: true,
    grace: GRACE_MS,
    onStateChange: (state) => {
      if (state !== "closed") showStatus(state === "reconnecting" ? "Reconnecting…" : undefined);
    },
  });
}

function inPlainWords(error: unknown): string {
  if (error instanceof SignInError) return `${error.message} Trying again…`;
  if (isSessionError(error, "WORLD_FULL")) return `The bay has its ${MAX_PLAYERS} players. Waiting for a place…`;
  if (isTaskError(error, "UNAVAILABLE")) return "Waiting for the referee…";
  return "The game's server is not answering. Reconnecting…";
}

function nextEvent(type: string, signal?: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => {
    addEventListener(type, resolve, { once: true, signal });
  });
}

/** Resolves if the player leaves the page and comes back to it, and otherwise rejects with what ended the session. */
async function visit(session: Session, play: (session: Session) => Promise<unknown>): Promise<void> {
  const listening = new AbortController();
  try {
    // The browser may freeze this page for its Back button. Its place in the world must not be kept meanwhile.
    await Promise.race([play(session), nextEvent("pagehide", listening.signal)]);
  } catch (error) {
    // A server that ends a session cancels its tasks first, and then says why.
    throw isTaskError(error, "OWNER_LEFT", "WORLD_CLOSED") ? await session.closed : error;
  } finally {
    listening.abort();
    void session.close();
  }
  await nextEvent("pageshow");
}

/** Calls `play` with one session after another, for as long as the page is open. */
export async function stayConnected(name: string, play: (session: Session) => Promise<unknown>): Promise<never> {
  showStatus("Joining…");
  for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    try {
      const session = await join(name);
      waitMs = FIRST_WAIT_MS;
      await visit(session, play);
      showStatus("Reconnecting…");
    } catch (error) {
      console.info("Out of the world:", error);
      // Two tabs that both joined again by themselves would take turns for ever.
      if (isSessionError(error, "REPLACED")) await askToGoOn("You are playing in another tab.", "Play here");
      else if (isSessionError(error, "KICKED")) await askToGoOn("You were removed from the game.", "Join again");
      else {
        showStatus(inPlainWords(error));
        await new Promise((resolve) => setTimeout(resolve, waitMs));
      }
    }
  }
}
