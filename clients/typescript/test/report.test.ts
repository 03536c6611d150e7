import { create } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { ReportSchema } from "../src/gen/frametide/v1/world_pb.js";
import { describeRunning } from "../src/testing/leaks.js";
import { decodeReport } from "../src/world.js";

test("a report has what is used, and a leak says why its session is put off", () => {
  const ann = {
    ownerId: 1n,
    clientName: "ann",
    liveTasks: 1n,
    heldBytes: 4n,
    workerTime: { nanos: 5e6 },
    waitingFor: "paused",
  };
  const world = { heldBytes: 1n << 40n, workerTime: { seconds: 2n }, cacheBytes: 3n, owners: [ann] };
  const report = decodeReport(create(ReportSchema, world));
  assert.deepEqual([report.heldBytes, report.workerTime?.ms, report.cacheBytes], [1n << 40n, 2000, 3n]);
  assert.deepEqual(report.owners, [
    { ...ann, outOfTurn: 0n, player: "", away: false, tasks: [], workerTime: { ms: 5, nanos: 5_000_000n } },
  ]);
  assert.equal(describeRunning(report), 'still running after frame 0:\n  session "ann" (put off: paused)');
});
