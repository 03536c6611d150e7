// Given a port and a count, plays that many players. Once all have joined, it keeps printing
// how many updates they have had in all.
import process from "node:process";
import { setInterval, setTimeout } from "node:timers";
import { Client } from "@colyseus/sdk";

const [port, count] = process.argv.slice(2).map(Number);
const periodMs = 1000 / 20;
const moveMessage = 1;

const client = new Client(`http://127.0.0.1:${port}`);
const seats = [];
while (seats.length < count) {
  seats.push(await client.joinOrCreate("room"));
}

let updates = 0;
const anywhere = () => [0, 1, 2].map(() => 100 * Math.random());
for (const seat of seats) {
  // Like Frametide's players, these do not decode, which leaves the processors to the server.
  seat.serializer.patch = () => updates++;
  setTimeout(() => setInterval(() => seat.send(moveMessage, anywhere()), periodMs), periodMs * Math.random());
}
setInterval(() => process.stdout.write(`${updates}\n`), periodMs);
