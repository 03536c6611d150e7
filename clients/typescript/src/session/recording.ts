import { refuse, uint64, type Count } from "../arguments.js";
import { SessionError } from "../errors.js";
import { checkOptions, type Keys } from "../known-options.js";
import { isBytes, isObject } from "../realms.js";

/** A recorded world, as it was at the end of a frame. */
export interface RecordedFrame {
  /**
   * The content of a file that `frametide serve --record` wrote, within the server's max-request-bytes.
   * `frametide replay --save` cuts a frame out of a larger one.
   */
  readonly recording: Uint8Array;
  /** The default is the last. */
  readonly frame?: Count | undefined;
}

const FRAME_KEYS: Keys<RecordedFrame> = { recording: true, frame: true };
const FAILED_PRECONDITION = 9;

export function encodeRecordedFrame(source: RecordedFrame): { recording: Uint8Array; frame?: bigint } {
  if (!isObject(source)) refuse("fromRecording", source, "an object, such as { recording, frame }");
  // Bytes in the object's place would have each of their indices taken for a key.
  if (!isBytes(source.recording)) refuse("fromRecording.recording", source.recording, "a Uint8Array");
  checkOptions("fromRecording", source, FRAME_KEYS);
  const { recording, frame } = source;
  return { recording, frame: frame === undefined ? undefined : uint64("the recording's frame", frame) };
}

/** A server without this limit ignores a recording, and so has made an empty world. */
export function knowsRecordings(limits: Readonly<Record<string, bigint>>): boolean {
  return "max-record-file-bytes" in limits;
}

export function tooOldForRecordings(): SessionError {
  const detail = "the server is too old to start a world from a recording; upgrade it";
  return new SessionError("WRONG_STATE", detail, { code: FAILED_PRECONDITION });
}
