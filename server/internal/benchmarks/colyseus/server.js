// Serves the room on the port that is its argument.
import process from "node:process";
import { Room, Server } from "@colyseus/core";
import { Encoder, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

// The default is too small for the state of hundreds of players.
Encoder.BUFFER_SIZE = 256 * 1024;

const Position = schema({ x: t.float32(), y: t.float32(), z: t.float32() }, "Position");
const Positions = schema({ byPlayer: t.map(Position) }, "Positions");
const moveMessage = 1;

class BusyRoom extends Room {
  patchRate = 1000 / 20;
  state = new Positions();

  onJoin({ sessionId }) {
    this.state.byPlayer.set(sessionId, new Position());
  }

  onCreate() {
    this.onMessage(moveMessage, ({ sessionId }, to) => {
      const position = this.state.byPlayer.get(sessionId);
      [position.x, position.y, position.z] = to;
    });
  }
}

const server = new Server({ greet: false, transport: new WebSocketTransport() });
server.define("room", BusyRoom);
await server.listen(Number(process.argv[2]), "127.0.0.1");
