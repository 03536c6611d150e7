// Only type-checked: what results are known to hold, and what programs may assume of a Value.
import * as ft from "frametide";

declare const session: ft.Session;

export async function anyResult<R>(task: ft.Task<R>): Promise<[ft.Result, ft.Value, bigint, R]> {
  const result = await session.run(task);
  return [result, result.value, result.frame, result];
}

export async function narrowedByElimination(): Promise<number> {
  const { value } = await session.run(ft.get("v"));
  return typeof value === "object" ? value.byteLength : 0;
}

export async function messages(): Promise<[number[], number | undefined, string | undefined, number]> {
  const path = await session.run(ft.call<ft.Vec3[]>("path", { to: { x: 1, y: 2, z: 3 } }));
  const sum = await session.run(ft.ifElse(ft.variable("v"), ft.add("n", 1)));
  const player = ft.jsonOf<{ name: string }>((await session.run(ft.get("player"))).value);
  const { results } = await session.run(ft.transaction(ft.check(ft.variable("v")), ft.add("n", 1)));
  // @ts-expect-error -- a reply is unknown until its type is given
  (await session.run(ft.call("m"))).value satisfies ft.Value;
  // @ts-expect-error -- a bigint is not a value
  await session.serve("m", () => 1n);
  return [path.value.map(({ x }) => x), sum.value, player?.name, results[1].value];
}

export async function resultsOfAList(places: ft.Vec3[]): Promise<ft.Cube[]> {
  const { results } = await session.run(ft.whenAll(...places.map(ft.getCube)));
  return results.map(({ value }) => value);
}
