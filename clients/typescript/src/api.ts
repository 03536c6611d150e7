// What Node and browsers share.
/// <reference lib="esnext.disposable" preserve="true" />

export type { Count } from "./arguments.js";
export type { Chunk, Place } from "./chunks/chunk.js";
export { AIR, prisms, splitCube, type Cube, type Cut } from "./chunks/cube.js";
export type { Hit } from "./chunks/hit.js";
export type { Color, Material, Materials } from "./chunks/materials.js";
export type { Geometry } from "./chunks/mesh.js";
export type { ViewChanges } from "./chunks/replica.js";
export { CHUNK_SIDE, chunkOf, type Vec3 } from "./chunks/space.js";
export type { View } from "./chunks/view.js";
export type { Box, BoxEnd } from "./collide/box.js";
export type { RayEnd } from "./collide/ray.js";
export type { SessionState } from "./connection/connection.js";
export { errorFrom } from "./error-copies.js";
export { isSessionError, OverflowError, SessionError, type EndReason } from "./errors.js";
export { isTaskError, TaskError } from "./result.js";
export type { CancelReason, FailureReason, Result, ResultOf, TaskReason } from "./result.js";
export type { PlayerRules, SavedState } from "./rules.js";
export type { AssetOptions, AssetReader } from "./session/asset-reader.js";
export type { AssetPiece, Changes, Progress, Signal } from "./session/deliveries.js";
export type { Handle } from "./session/handle.js";
export type { SessionInfo } from "./session/info.js";
export type { SessionOptions } from "./session/options.js";
export type { RecordedFrame } from "./session/recording.js";
export type { CallContext, Handler } from "./session/responder.js";
export type { RunOptions } from "./session/run.js";
export type { Scope } from "./session/scope.js";
export type { Sender } from "./session/sender.js";
export type { Session } from "./session/session.js";
export type { SignalStream } from "./session/signal-stream.js";
export * from "./tasks/actions.js";
export * from "./tasks/content.js";
export * from "./tasks/faults.js";
export * from "./tasks/groups.js";
export * from "./tasks/messages.js";
export * from "./tasks/spawn.js";
export { taskFrom, type Task } from "./tasks/task.js";
export * from "./tasks/variables.js";
export * from "./tasks/waits.js";
export type { Clock, Duration, Elapsed, Time, Timing } from "./time.js";
export type { SecurityOptions, TlsOptions, WebSocketFactory, WebSocketLike } from "./transport/options.js";
export { jsonOf, type Value, type ValueInput } from "./value.js";
export type {
  FullWorldConfig,
  LockstepConfig,
  OwnerReport,
  Report,
  TaskReport,
  Terrain,
  WorldConfig,
} from "./world.js";
