// A tour of the client. Where the package is installed: npx tsx tour.ts 127.0.0.1:7700
import { add, call, connect, delay, edit, isTaskError, openView, transaction } from "frametide";
import { variable, waitUntil, whenAny, type Vec3 } from "frametide";

const session = await connect(process.argv[2] ?? "127.0.0.1:7700", { create: { seed: 7 }, clientName: "tour" });
try {
  const race = await session.run(whenAny(delay(5000), delay(50)));
  console.log(`task ${race.index} won the race, in frame ${race.frame}`);

  try {
    await session.run(waitUntil(variable("door/open")).timeout(100));
  } catch (error) {
    if (!isTaskError(error, "TIMEOUT")) throw error;
    console.log("the door stayed shut");
  }

  // The level's tasks, its view among them, are cancelled at the end of this block.
  using level = session.scope("level");
  const { view } = level.start(openView({ radius: 2, content: "both" }));
  await view.wait();
  const triangles = view.takeChanges().changed.reduce((sum, chunk) => sum + chunk.expand().indices.length / 3, 0);
  console.log(`${view.chunks.size} chunks have ${triangles} triangles`);

  // A referee is usually another program. The cube and the count change together, or not at all.
  await level.serve<Vec3>("build", async (at, { sender, signal }) => {
    await level.run(transaction(edit({ at, cube: 3 }), add(`built/${sender.ownerId}`, 1)), { signal });
  });
  const at = { x: 0, y: 30, z: 0 };
  await level.run(call("build", at));
  await view.wait();
  console.log(`the view shows material ${String(view.cube(at))} where it was built`);
} finally {
  await session.close();
}
