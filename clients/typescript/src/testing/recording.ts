import { execFile } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { refuse, uint64, type Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import { isObject } from "../realms.js";
import type { RecordedFrame } from "../session/recording.js";
import { checkTicks } from "../transport/fake-timers.js";
import { cleanEnvironment, defaultBinary } from "./server.js";

/** A frame of a file that `frametide serve --record` wrote. */
export interface RecordingFile {
  /** The file may be of any size. */
  readonly path: string | URL;
  /** The world starts as it was at the end of this frame; by default, of the last. */
  readonly frame?: Count | undefined;
}

const FILE_KEYS: Keys<RecordingFile> = { path: true, frame: true };

const MOST_UNCUT_BYTES = 512 << 10;
/** The room that a request needs beside its recording. */
const HELLO_BYTES = 512 << 10;
/** The highest max-request-bytes that a server can have. */
const MOST_REQUEST_BYTES = 1 << 30;

/** Returns a small file as it is, and of a large one only the frame. */
export async function loadRecording(file: RecordingFile): Promise<RecordedFrame> {
  if (!isObject(file)) refuse("fromRecording", file, "an object, such as { path, frame }");
  checkOptions("fromRecording", file, FILE_KEYS);
  const path = pathOf(file.path);
  const frame = file.frame === undefined ? undefined : uint64("the recording's frame", file.frame);
  let recording: Uint8Array | undefined;
  try {
    if ((await stat(path)).size <= MOST_UNCUT_BYTES) recording = await readFile(path);
  } catch (cause) {
    const why = (cause as NodeJS.ErrnoException).code ?? String(cause);
    throw new Error(`frametide: cannot read the recording ${path} (${why})`, { cause });
  }
  return { recording: recording ?? (await cut(path, frame)), frame };
}

/** Returns the max-request-bytes that a server needs for a recording, if the default might not do. */
export function requestBytesFor(source: RecordedFrame | undefined): number | undefined {
  const bytes = source?.recording.length ?? 0;
  return bytes > MOST_UNCUT_BYTES ? bytes + HELLO_BYTES : undefined;
}

/** The path is absolute, so that no command takes it for a flag. */
function pathOf(path: string | URL): string {
  if (typeof path === "string") return resolve(path);
  return isObject(path) ? fileURLToPath(String(path)) : refuse("the recording's path", path, "a string or a file URL");
}

async function cut(path: string, frame: bigint | undefined): Promise<Uint8Array> {
  await checkTicks();
  const program = defaultBinary();
  const until = frame === undefined ? [] : ["--until", String(frame)];
  const options = { encoding: "buffer", env: cleanEnvironment(), maxBuffer: MOST_REQUEST_BYTES - HELLO_BYTES } as const;
  return new Promise((done, fail) => {
    execFile(program, ["replay", path, ...until, "--save", "-"], options, (cause, stdout, stderr) => {
      if (!cause) {
        done(stdout);
        return;
      }
      const byHand = ["frametide replay", path, ...until, "--save cut.ftrec"].join(" ");
      const problem = cause.syscall?.startsWith("spawn")
        ? `${program} cannot run; set FRAMETIDE_BIN, or use the file that \`${byHand}\` writes`
        : `${program} failed:\n${stderr.toString().trim() || cause.message}`;
      fail(new Error(`frametide: a frame must be cut out of a recording this large, but ${problem}`, { cause }));
    });
  });
}
