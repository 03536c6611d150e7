// Tags of SessionRequest.ack, SessionRequest.ping and SessionRequest.received.
const ACK_TAG = 3 << 3;
const PING_TAG = 7 << 3;
const RECEIVED_TAG = 9 << 3;

/** Has room for three fields, each a tag and a 64-bit varint. */
const fields = new Uint8Array(3 * 11);

function put(at: number, tag: number, value: bigint): number {
  if (value === 0n) return at;
  fields[at++] = tag;
  for (; value >= 128n; value >>= 7n) fields[at++] = Number(value & 127n) | 128;
  fields[at++] = Number(value);
  return at;
}

/** Returns an encoded request with those of these fields that are not 0n. It leaves the request as it was. */
export function stamp(request: Uint8Array, ack: bigint, received: bigint, ping: bigint): Uint8Array {
  const length = put(put(put(0, ACK_TAG, ack), RECEIVED_TAG, received), PING_TAG, ping);
  if (length === 0) return request;
  const stamped = new Uint8Array(request.length + length);
  stamped.set(request);
  stamped.set(fields.subarray(0, length), request.length);
  return stamped;
}
