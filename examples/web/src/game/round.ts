import { add, every, hold, ifElse, repeat, sequence, set } from "frametide";
import { transaction, variable, waitWhile, whenAny, type Session } from "frametide";

const ROUND_SECONDS = 120;

export const DUG = "round/dug";
export const BUILT = "round/built";
const NUMBER = "round/number";
const LEFT = "round/left";
const KEEPER = "round/keeper";

export interface Round {
  readonly number: number;
  readonly secondsLeft: number;
  readonly dug: number;
  readonly built: number;
}

const tick = ifElse(
  variable(LEFT).atLeast(2),
  add(LEFT, -1),
  transaction(add(NUMBER, 1), set(LEFT, ROUND_SECONDS), set(DUG, 0), set(BUILT, 0)),
);

/**
 * Every player gives the kernel this task, once. Whoever holds the lock keeps the time, and when they leave, the kernel
 * passes it to the next. No page has a timer, so a tab in the background keeps time as well as any.
 *
 * A hold alone is no lock, and all who wait wake together. So each tests again, in the same step as its hold.
 */
const keepTime = repeat(
  Infinity,
  sequence(
    waitWhile(variable(KEEPER)),
    ifElse(variable(KEEPER).not(), whenAny(hold(KEEPER, true), every(1000, Infinity, tick))),
  ),
);

/** Takes part in the rounds until the session ends. */
export async function playRounds(session: Session, onChange: (round: Round) => void): Promise<void> {
  session.forget(sequence(keepTime).named("round timer"));
  const known = new Map<string, unknown>();
  const read = (name: string): number => Number(known.get(name)) || 0;
  for await (const { variables } of session.watch("round/")) {
    for (const [name, value] of variables) known.set(name, value);
    onChange({ number: read(NUMBER), secondsLeft: read(LEFT), dug: read(DUG), built: read(BUILT) });
  }
}
