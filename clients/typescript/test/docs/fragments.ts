// The fragments of docs/typescript-client.md, with what they take for granted, to be type-checked.
import * as ft from "frametide";
import type { Vec3 } from "frametide";

const { AIR, add, edit, every, openView, prisms, setTimeScale, variable, waitUntil } = ft;
const { call, check, connect, delay, emit, fail, ifElse, sequence, spawn, transaction } = ft;

type Point = Record<"x" | "y" | "z", number>;

declare const session: ft.Session, signal: AbortSignal, camera: { position: Point };
declare const ore: Point, low: Point, high: Point, gold: number;
declare const account: { freshToken(): Promise<string> }, banner: HTMLElement;
declare const bar: HTMLProgressElement, sun: { angle: number };
declare const reach: Point, velocity: Point;
declare function highlight(cube: Point, normal: Point): void;
declare function destroy(key: string): void;
declare function replace(key: string, origin: Point, geometry: ft.Geometry): void;

export async function scopes() {
  using level = session.scope("level"); // or call level.dispose()
  level.forget(every(5000, Infinity, add("wave", 1)));
  level.forget(setTimeScale(0.5, level.name)); // slows only the level's tasks
  await level.run(waitUntil(variable("wave").atLeast(3)), { signal });
}

export async function watching() {
  for await (const { variables } of session.watch("players/")) {
    console.log(variables); // all that match, and then those that changed; a removed one is undefined
  }
}

export function viewing() {
  const { view } = session.start(openView({ position: camera.position, radius: 2, farRadius: 5, content: "both" }));

  function onFrame() {
    view.follow(camera.position);
    const deadline = performance.now() + 4;
    while (view.pendingChanges > 0 && performance.now() < deadline) {
      const { changed, dropped } = view.takeChanges(1);
      for (const place of dropped) destroy(place.key);
      for (const chunk of changed) replace(chunk.key, chunk.origin, chunk.expand());
    }
  }
  return onFrame;
}

export async function editing() {
  await session.run(
    edit(
      { at: ore, cube: AIR, expect: gold }, // fails with CONDITION if another player dug it first
      { at: low, to: high, cube: prisms("x+y<1", 3, AIR) }, // slopes of material 3
    ),
  );
}

export async function building() {
  const build = transaction(check(variable("bricks").atLeast(1)), edit({ at: low, cube: 3 }), add("bricks", -1));
  await session.run(ifElse(variable("round/open"), build, fail("the round is over")));
}

export async function serving() {
  using digging = await session.serve<Vec3>("dig", async (at, { sender, signal }) => {
    if (at.y < 0) throw new Error("that is bedrock"); // the call fails with RAISED and this message
    const dig = transaction(edit({ at, cube: AIR, expect: gold }), add(`ore/${sender.ownerId}`, 1), emit("dug", at));
    const { results } = await session.run(dig, { signal });
    return { ore: results[1].value };
  });
  await digging.result; // serves until the session ends, and rejects with the cause
}

export async function calling() {
  const { value } = await session.run(call<{ ore: number }>("dig", { x: 4, y: 9, z: 0 }).timeout(2000));
  console.log(value.ore);
}

export async function listening() {
  const chat = await session.listen<string>("chat/"); // every topic that begins so
  session.forget(emit("chat/red", "hello"));
  for await (const { topic, value, sender } of chat) console.log(topic, sender.ownerId, value);
}

export async function resuming() {
  const session = await connect("wss://game.example", {
    world: "match-1",
    getToken: () => account.freshToken(),
    grace: 60_000,
    onStateChange: (state) => (banner.hidden = state !== "reconnecting"),
  });
  return session;
}

export async function smelting() {
  const smelt = spawn(sequence(delay(60_000), add("bag/ann/ingot", 1)), { key: "smelt/ann", saved: true });
  await session.run(transaction(check(variable("bag/ann/ore").atLeast(1)), add("bag/ann/ore", -1), smelt));
}

export function coolingDown() {
  const cooldown = session.start(delay(8000));

  function draw() {
    bar.value = cooldown.estimatedProgress;
    sun.angle = session.estimatedNow.scaled.ms / 60_000;
    if (!cooldown.ended) requestAnimationFrame(draw);
  }
  return draw;
}

export function walking(view: ft.View, body: ft.Box, dt: number) {
  const aim = view.raycast(camera.position, reach);
  if (aim.outcome === "hit") highlight(aim.position, aim.normal);

  const { box, ground } = view.moveBox(body, { x: velocity.x * dt, y: velocity.y * dt, z: velocity.z * dt });
  body = box;
  if (ground) velocity.y = 0;
  return body;
}
