/** What a program's outcome rejects with if `stop` is what ended it. */
export class Stopped extends Error {}

/** A bot's code or process. */
export interface Program<T> {
  /** Settles when it has ended. */
  readonly outcome: Promise<T>;
  /** Resolves when it has joined, if that can be known without asking the server. */
  readonly joined?: Promise<unknown>;
  /** The end of a process's standard error. */
  log?(): string;
  /** Resolves once it can send nothing more. */
  stop(): Promise<void>;
}

/** A participant of a test's lockstep world. `world.until(bot)` steps to its end, and returns its result. */
export class Bot<T = unknown> {
  /** Only carries `T`. */
  declare protected readonly yields: T;
  readonly name: string;
  /** @internal */
  readonly program: Program<T>;
  /** @internal */
  ended = false;
  /** @internal */
  killed = false;
  /** @internal Its error, until the test has been given it. Being killed is no failure. */
  failure: { error: unknown } | undefined;

  /** @internal */
  constructor(name: string, program: Program<T>) {
    this.name = name;
    this.program = program;
    program.outcome.then(
      () => (this.ended = true),
      (error: unknown) => {
        this.ended = true;
        if (!(error instanceof Stopped)) this.failure = { error };
      },
    );
  }

  /** @internal Returns its result or throws its error, which then does not fail the test a second time. */
  async takeOutcome(): Promise<T> {
    try {
      return await this.program.outcome;
    } finally {
      this.failure = undefined;
    }
  }
}
