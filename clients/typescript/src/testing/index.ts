import "../text-encoding.js";

export type { Bot } from "./bot.js";
export { LeakError } from "./leaks.js";
export { openWorld, withSeeds, withWorld, type TestWorldOptions } from "./open.js";
export type { RecordingFile } from "./recording.js";
export { startServer, type ServerOptions, type TestServer } from "./server.js";
export type { BotOptions, TestWorld } from "./world.js";
