/** Says what the platform can see of the code that a participant has woken. Each participant has its own. */
export interface Monitor {
  /** Whether {@link isWorking} and {@link hasFinished} are ever true. */
  readonly seesCode: boolean;
  /** The woken code waits for a short timer or for a file. */
  readonly isWorking: boolean;
  /** The woken code is certain to have nothing left to do. */
  readonly hasFinished: boolean;
  /** Forgets the code that was woken before, and follows the code that runs next. */
  follow(): void;
  forget(): void;
  /** Calls the participant's check once, after every microtask that is or will be queued has run. */
  scheduleCheck(): void;
  close(): void;
}

/** Makes a monitor. It also schedules `check` by itself whenever the woken code has run. */
export type MonitorFactory = (check: () => void, patienceMs: number) => Monitor;

/** A browser shows nothing of what code waits for. Messages schedule the checks, since it slows timers to 4 ms. */
export const browserMonitor: MonitorFactory = (check) => {
  const { port1, port2 } = new MessageChannel();
  let isScheduled = false;
  port1.onmessage = (): void => {
    isScheduled = false;
    check();
  };
  return {
    seesCode: false,
    isWorking: false,
    hasFinished: false,
    follow: () => undefined,
    forget: () => undefined,
    scheduleCheck(): void {
      if (!isScheduled) port2.postMessage(undefined);
      isScheduled = true;
    },
    close(): void {
      port1.close();
    },
  };
};
