/** What keeping a request costs beyond its bytes. */
const OVERHEAD_BYTES = 128;

/** The counted requests that the server has not confirmed, which a resume sends again. */
export class Unconfirmed {
  #requests: Uint8Array[] = [];
  #confirmed = 0n;
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** Oldest first. */
  get requests(): readonly Uint8Array[] {
    return this.#requests;
  }

  add(request: Uint8Array): void {
    this.#requests.push(request);
    this.#bytes += request.length + OVERHEAD_BYTES;
  }

  /** Takes the count of all the session's requests that the server has. */
  confirm(count: bigint): void {
    if (count <= this.#confirmed) return;
    const released = this.#requests.splice(0, Number(count - this.#confirmed));
    for (const request of released) this.#bytes -= request.length + OVERHEAD_BYTES;
    this.#confirmed = count;
  }

  clear(): void {
    this.#requests = [];
    this.#bytes = 0;
  }
}
