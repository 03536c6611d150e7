import { jsonOf, type Session, type Value } from "frametide";

/** A local copy of some of a world's variables. */
export class Variables {
  readonly #values = new Map<string, Value>();

  /** Copies those with a prefix until the session ends, and then rejects with the cause. */
  async follow(session: Session, prefix: string, onChange?: () => void): Promise<void> {
    for await (const { variables } of session.watch(prefix)) {
      for (const [name, value] of variables) {
        if (value === undefined) this.#values.delete(name);
        else this.#values.set(name, value);
      }
      onChange?.();
    }
  }

  get(name: string): Value {
    return this.#values.get(name);
  }

  /** A missing variable counts as 0. */
  number(name: string): number {
    return Number(this.#values.get(name) ?? 0);
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it stands for the caller's cast
  json<T extends object>(name: string): T | undefined {
    return jsonOf<T>(this.#values.get(name));
  }

  /** Returns what follows the prefix in each name that has it, in order. */
  namesUnder(prefix: string): string[] {
    const names = [...this.#values.keys()].filter((name) => name.startsWith(prefix));
    return names.map((name) => name.slice(prefix.length)).sort();
  }
}
