import { getMaterials, isTaskError, openView, type Color, type Session, type Vec3, type View } from "frametide";
import type { Vector2 } from "three";
import { ask, CHAT, type ChatLine, type Method, type Requests } from "../shared/calls.js";
import { distance, isInReach } from "../shared/geometry.js";
import { ONLINE, ownOf, poseOf, POSES, ROUND, SKY, Sky, type Pose } from "../shared/state.js";
import { Variables } from "../shared/variables.js";
import { FIRE } from "../shared/world.js";
import type { Input } from "./input/input.js";
import { aimAlong, type Aim } from "./play/aim.js";
import { isWater } from "./play/body.js";
import { Tool } from "./play/tool.js";
import { Walker } from "./play/walker.js";
import type { Hud } from "./ui/hud.js";
import { showLoading, showToast } from "./ui/notices.js";
import { Avatars } from "./view/avatars.js";
import { Land } from "./view/land.js";
import type { Stage } from "./view/stage.js";

/** What outlasts a session. */
export interface Page {
  readonly stage: Stage;
  readonly hud: Hud;
  readonly input: Input;
  readonly farRadius: number;
}

/** After a longer frame, the player moves only as far as in this one. */
const LONGEST_FRAME_MS = 250;

/** One session's play. It joins the parts, and runs them once a frame. */
export class Game {
  readonly session: Session;
  readonly page: Page;
  readonly state = new Variables();
  readonly view: View;
  readonly land: Land;
  readonly walker: Walker;
  readonly avatars: Avatars;
  readonly #tool: Tool;
  #followed: Vec3;
  #isLoaded = false;

  static async join(session: Session, page: Page): Promise<Game> {
    const [pose, { colors }] = await Promise.all([ask(session, "join", undefined), session.run(getMaterials())]);
    return new Game(session, page, pose, colors);
  }

  private constructor(session: Session, page: Page, pose: Pose, colors: readonly Color[]) {
    this.session = session;
    this.page = page;
    this.view = session.start(openView({ position: pose, radius: 2, farRadius: page.farRadius, content: "both" })).view;
    this.#followed = pose;
    page.stage.materials.paint(colors);
    this.land = new Land(this.view, session.info.config.materials, page.stage.materials);
    this.walker = new Walker(session, this.view, pose);
    this.avatars = new Avatars(session.player, page.stage);
    this.#tool = new Tool(session, this.ask.bind(this), ({ solid, material }) => {
      const color = colors[material];
      if (color) page.stage.debris.burst(solid, color);
    });
    page.stage.scene.add(this.land.group);
    page.stage.orbit.yaw = pose.yaw;
  }

  /** Plays until the session ends, and rejects with the cause. Only drawing needs frames, which a hidden tab lacks. */
  async play(): Promise<void> {
    const { session, state } = this;
    const showState = (): void => {
      this.page.hud.show(state, session.player);
    };
    let last = performance.now();
    this.page.stage.renderer.setAnimationLoop(() => {
      const elapsed = performance.now() - last;
      last += elapsed;
      if (!session.error) this.#frame(Math.min(elapsed, LONGEST_FRAME_MS));
    });
    await Promise.all([
      ...[ONLINE, ROUND, SKY, ownOf(session.player)].map((prefix) => state.follow(session, prefix, showState)),
      state.follow(session, POSES, () => {
        const wasPlaced = this.walker.notice(state.json<Pose>(poseOf(session.player)));
        if (wasPlaced) showToast("You fainted, and wake up in the camp.");
      }),
      this.walker.keepReporting(),
      this.view.wait(),
      this.#hearChat(),
    ]);
  }

  /** Calls the referee, and returns whether it agreed. The player is told why not. */
  async ask<M extends Method>(method: M, request: Requests[M]): Promise<boolean> {
    try {
      await this.walker.report(); // Reach is measured from where the referee has the player.
      await ask(this.session, method, request);
      return true;
    } catch (error) {
      showToast(isTaskError(error, "RAISED") ? error.detail : "The game did not answer. Try again in a moment.");
      return false;
    }
  }

  click(pointer: Vector2, isSecondary: boolean): void {
    const { hud, stage } = this.page;
    const hand = isSecondary ? undefined : hud.hotbar.hand;
    this.#tool.use(() => this.aim(pointer), hand, stage.orbit.yaw);
  }

  /** Returns what is under a point of the screen, if it is in reach. */
  aim(pointer: Vector2): Aim | undefined {
    return aimAlong(this.view, this.page.stage.rayThrough(pointer), this.walker.body.feet);
  }

  dispose(): void {
    this.land.dispose();
    this.avatars.dispose();
  }

  async #hearChat(): Promise<void> {
    for await (const { value } of await this.session.listen<ChatLine>(CHAT)) this.page.hud.chat.add(value, this.state);
  }

  #frame(ms: number): void {
    const { stage, hud, input } = this.page;
    const { body } = this.walker;
    const nowMs = this.session.estimatedNow.scaled.ms;
    if (this.session.state === "connected") this.walker.update(input.takeIntent(), ms / 1000);
    this.#follow(body.feet);
    stage.orbit.follow(this.view, body.feet, ms / 1000);

    // A quarter of the frame: 4 ms and about 16,000 faces at 60 Hz.
    this.land.update({ ms: ms / 4, faces: 1000 * ms });
    if (!this.#isLoaded) this.#showLoading();
    const aim = input.pointer && this.aim(input.pointer);
    stage.cursor.show(hud.hotbar.hand ? aim?.air : aim?.solid);
    stage.daylight.update(nowMs - this.state.number(Sky.began));
    stage.camp.update(this.state, nowMs / 1000, ms / 1000);
    stage.debris.update(ms / 1000);
    this.avatars.update(this.state, body, ms / 1000);
    hud.animate(nowMs, isInReach(body.feet, FIRE));
    stage.draw(nowMs / 1000, isWater(this.view, stage.camera.position));
  }

  /** A player who stands still sends nothing. */
  #follow(feet: Vec3): void {
    if (distance(feet, this.#followed) < 1) return;
    this.#followed = feet;
    this.view.follow(feet);
  }

  /** The bar counts what has arrived, less the part of that which has no mesh yet. */
  #showLoading(): void {
    const { progress, pendingChanges, chunks } = this.view;
    const fraction = (progress?.fraction ?? 0) * (1 - Math.min(1, pendingChanges / (chunks.size || 1)));
    this.#isLoaded = fraction === 1;
    showLoading(fraction);
  }
}
