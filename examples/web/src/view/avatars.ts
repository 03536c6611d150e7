import { Vector3 } from "three";
import { labelOf } from "../../shared/player-id.js";
import { bagOf, ONLINE, poseOf, type Pose } from "../../shared/state.js";
import type { Variables } from "../../shared/variables.js";
import type { Body } from "../play/body.js";
import { colorOf, element, make, setText } from "../ui/dom.js";
import { Figure } from "./figure.js";
import type { Stage } from "./stage.js";

/** Everyone sheds a little light, so that the night can be played. */
const GLOWS = { plain: 5, lantern: 26 } as const;

interface Avatar {
  readonly figure: Figure;
  readonly label: HTMLElement;
}

/** Shows each player who is in the world as a figure, and the others with a name over it. */
export class Avatars {
  readonly shown = new Map<string, Avatar>();
  readonly #me: string;
  readonly #stage: Stage;

  constructor(me: string, stage: Stage) {
    this.#me = me;
    this.#stage = stage;
  }

  update(state: Variables, own: Body, seconds: number): void {
    const players = state.namesUnder(ONLINE);
    const [, ...glows] = this.#stage.materials.glows;
    for (const glow of glows) glow.w = 0;
    for (const player of this.shown.keys()) if (!players.includes(player)) this.#remove(player);
    players.forEach((player, i) => {
      const isMe = player === this.#me;
      const pose = isMe ? { ...own.feet, yaw: own.yaw } : state.json<Pose>(poseOf(player));
      if (!pose) return;
      const { figure, label } = this.shown.get(player) ?? this.#add(player, new Vector3().copy(pose));
      const before = figure.position.clone();
      // The others' poses come ten times a second, so their figures glide to the latest.
      const { x, y, z } = figure.position.lerp(pose, isMe ? 1 : 1 - Math.exp(-10 * seconds));
      figure.animate(pose.yaw, Math.hypot(x - before.x, z - before.z), seconds);
      figure.visible = this.#stage.camera.position.distanceTo({ x, y: y + 1.5, z }) > 0.9;
      figure.lantern.visible = state.number(bagOf(player, "lantern")) > 0;
      glows[i]?.set(x, y + 1.4, z, figure.lantern.visible ? GLOWS.lantern : GLOWS.plain);

      const over = new Vector3(x, y + 2, z).project(this.#stage.camera);
      label.hidden = isMe || !figure.visible || Math.abs(over.z) > 1;
      label.style.translate = `${((1 + over.x) * innerWidth) / 2}px ${((1 - over.y) * innerHeight) / 2}px`;
      setText(label, labelOf(player, players));
    });
  }

  dispose(): void {
    for (const player of this.shown.keys()) this.#remove(player);
  }

  #add(player: string, feet: Vector3): Avatar {
    const avatar = { figure: new Figure(colorOf(player)), label: make("span", "") };
    avatar.figure.position.copy(feet);
    this.#stage.scene.add(avatar.figure);
    element("labels").append(avatar.label);
    this.shown.set(player, avatar);
    return avatar;
  }

  #remove(player: string): void {
    this.shown.get(player)?.figure.destroy();
    this.shown.get(player)?.label.remove();
    this.shown.delete(player);
  }
}
