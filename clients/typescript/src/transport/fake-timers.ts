// Unlike the client, grpc-js uses the global timers as it finds them, and a test may have replaced them with fakes.
import { connectivityState, type Client } from "@grpc/grpc-js";
import { SessionError } from "../errors.js";
import { setImmediate } from "../node-timers.js";
import { clearTimeout, inBackground, setTimeout } from "../timers.js";

/** Long enough for fakes that advance by themselves, which they do every 20 ms. */
const TICK_PATIENCE_MS = 250;
/** Long enough to connect on a loaded machine, and less than a test's usual 5 seconds. */
const CONNECT_PATIENCE_MS = 3000;
const FAILED_PRECONDITION = 9;

const FAKE_TICKS =
  "fake timers have stopped process.nextTick, which gRPC needs; " +
  'use jest.useFakeTimers({ doNotFake: ["nextTick"] }), or Sinon\'s useFakeTimers({ toNotFake: ["nextTick"] })';
const HIDDEN_CAUSE = "cannot connect, and fake timers hide why; check the address, or do not fake setImmediate";

export function hasFakeTimeouts(): boolean {
  return globalThis.setTimeout !== setTimeout;
}

export function hasFakeTicks(): boolean {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is not called
  return "clock" in process.nextTick;
}

/** Rejects if `process.nextTick` is a fake that nothing advances. */
export async function checkTicks(): Promise<void> {
  if (!hasFakeTicks()) return;
  await new Promise<void>((resolve, reject) => {
    const error = new SessionError("WRONG_STATE", FAKE_TICKS, { code: FAILED_PRECONDITION });
    // After a pause of the process, the timer that advances the fakes may be due too, and must run first.
    const timer = setTimeout(() => setImmediate(reject.bind(undefined, error)), TICK_PATIENCE_MS);
    process.nextTick(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/** Reports a failure to connect that grpc-js cannot, since it waits for a fake `setImmediate` to do so. */
export function onHiddenFailure(channel: Client, fail: (error: SessionError) => void): void {
  if (globalThis.setImmediate === setImmediate) return;
  const { CONNECTING, TRANSIENT_FAILURE } = connectivityState;
  const check = (): void => {
    const state = channel.getChannel().getConnectivityState(false);
    if (state === CONNECTING || state === TRANSIENT_FAILURE) fail(new SessionError("DISCONNECTED", HIDDEN_CAUSE));
  };
  const timer = inBackground(setTimeout(check, CONNECT_PATIENCE_MS));
  globalThis.setImmediate(() => {
    clearTimeout(timer);
  });
}
