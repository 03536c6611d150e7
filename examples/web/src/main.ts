import { stayConnected } from "./connection.js";
import { Game } from "./game.js";
import { Input } from "./input/input.js";
import { readSettings } from "./settings.js";
import { element } from "./ui/dom.js";
import { Hud } from "./ui/hud.js";
import { showStatus } from "./ui/notices.js";
import { chooseName } from "./ui/welcome.js";
import { Stage } from "./view/stage.js";

declare global {
  interface Window {
    /** The latest session's game, for the console and for tests. */
    game?: Game;
  }
}

async function main(): Promise<void> {
  const settings = readSettings(new URLSearchParams(location.search));
  const canvas = element("scene", HTMLCanvasElement);
  const stage = new Stage(canvas, settings);
  const name = await chooseName(settings.name);
  const hud = new Hud(async (method, request) => (await window.game?.ask(method, request)) ?? false);
  const input = new Input(canvas, stage.orbit, (pointer, isSecondary) => {
    window.game?.click(pointer, isSecondary);
  });
  await stayConnected(name, async (session) => {
    const game = await Game.join(session, { stage, hud, input, farRadius: settings.farRadius });
    // The last game's land stays on show until there is another.
    window.game?.dispose();
    window.game = game;
    showStatus(undefined);
    await game.play();
  });
}

main().catch((error: unknown) => {
  showStatus(error instanceof Error ? error.message : String(error));
});
