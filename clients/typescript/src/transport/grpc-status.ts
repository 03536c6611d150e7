import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import type { StatusObject } from "@grpc/grpc-js";
import type { SessionError } from "../errors.js";
import { isBytes } from "../realms.js";
import { statusError } from "./link.js";

// google.rpc.Status, Any and ErrorInfo are read by hand: all that is needed of them is strings and messages.

function fields(message: Uint8Array, number: number): Uint8Array[] {
  const found: Uint8Array[] = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len;) {
    const [field, type] = reader.tag();
    if (field === number && type === WireType.LengthDelimited) found.push(reader.bytes());
    else reader.skip(type, field);
  }
  return found;
}

function textField(message: Uint8Array, number: number): string {
  return new TextDecoder().decode(fields(message, number).at(-1));
}

/** Returns the first detail of a status with this type. */
export function detailOf(status: StatusObject, typeName: string): Uint8Array | undefined {
  const [encoded] = status.metadata.get("grpc-status-details-bin");
  if (!isBytes(encoded)) return undefined;
  const detail = fields(encoded, 3).find((any) => textField(any, 1).endsWith(`/${typeName}`));
  return detail && fields(detail, 2).at(-1);
}

/** What grpc-js reports when the other end answers in HTTP/1, or in HTTP/2 without gRPC. */
const NOT_GRPC = /Protocol error|HTTP status code|no application protocol/i;

function withHint(details: string): string {
  if (!NOT_GRPC.test(details)) return details;
  const advice = "gRPC uses its --listen port, 7700 by default, and a WebSocket needs a ws:// or wss:// URL";
  return `${details.replace(/[.\s]*Resolution note:\s*$/, "")}; is that the server's --http port? ${advice}`;
}

export function grpcError(status: StatusObject): SessionError {
  const plain = { code: status.code, message: status.details, reason: "", metadata: {} };
  try {
    const info = detailOf(status, "google.rpc.ErrorInfo");
    if (!info || textField(info, 2) !== "frametide")
      return statusError({ ...plain, message: withHint(status.details) });
    const metadata = Object.fromEntries(fields(info, 3).map((entry) => [textField(entry, 1), textField(entry, 2)]));
    return statusError({ ...plain, reason: textField(info, 1), metadata });
  } catch {
    return statusError(plain); // The details are malformed, and the code and message still say something.
  }
}
