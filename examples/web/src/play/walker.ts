import { delay, get, isTaskError, jsonOf, type Session, type Vec3, type View } from "frametide";
import { ask } from "../../shared/calls.js";
import { distance, raysOfMove, travelMs } from "../../shared/geometry.js";
import { poseOf, type Pose } from "../../shared/state.js";
import { MAX_PATH_POINTS, MOVE_SLACK_MS } from "../../shared/tuning.js";
import { Body, type Intent } from "./body.js";

const REPORT_MS = 100;
const LONGEST_STEP_SECONDS = 1 / 60;
/** The body waits when it is this far ahead of the referee, who would refuse much more. */
const MOST_LEAD_MS = 0.7 * MOVE_SLACK_MS;

/** Moves the player's body at once, and tells the referee the path. If the referee disagrees, the body goes back. */
export class Walker {
  body: Body;
  readonly #session: Session;
  readonly #view: View;
  #placed: number;
  /** The ends of what has been sent, and of what the referee has accepted. */
  #sent: Vec3;
  #accepted: Vec3;
  /** The corners of the way from `#sent` to the feet. */
  #path: Vec3[] = [];
  #reporting: Promise<void> = Promise.resolve();

  constructor(session: Session, view: View, pose: Pose) {
    this.#session = session;
    this.#view = view;
    this.body = new Body(view, pose);
    this.#placed = pose.placed;
    this.#sent = this.#accepted = this.body.feet;
  }

  update(intent: Intent, seconds: number): void {
    const steps = Math.ceil(seconds / LONGEST_STEP_SECONDS);
    for (let i = 0; i < steps && !this.#isFarAhead(); i++) {
      this.body.step(intent, seconds / steps);
      this.#extendPath(this.body.feet);
    }
  }

  /** Takes the referee's latest pose, and returns whether the referee has put the player somewhere. */
  notice(pose: Pose | undefined): boolean {
    if (!pose || pose.placed <= this.#placed) return false;
    this.#placed = pose.placed;
    this.#goTo(pose);
    return true;
  }

  /** Reports until the session ends, and rejects with the cause. */
  async keepReporting(): Promise<never> {
    for (;;) await Promise.all([this.report(), this.#session.run(delay(REPORT_MS).on("unscaled"))]);
  }

  /** Resolves once the referee has decided all of the path so far. */
  report(): Promise<void> {
    this.#reporting = this.#reporting.then(() => this.#send());
    return this.#reporting;
  }

  async #send(): Promise<void> {
    const [body, path] = [this.body, this.#path];
    if (path.length === 0 && !body.isStuck) return;
    [this.#sent, this.#path] = [body.feet, []];
    try {
      await ask(this.#session, "move", { path, yaw: body.yaw });
      if (body === this.body) this.#accepted = this.#sent;
    } catch (error) {
      if (!isTaskError(error)) throw error;
      const { value } = await this.#session.run(get(poseOf(this.#session.player)));
      const pose = jsonOf<Pose>(value);
      if (pose) this.#goTo(pose);
    }
  }

  #goTo(pose: Pose): void {
    this.body = new Body(this.#view, pose);
    this.#sent = this.#accepted = this.body.feet;
    this.#path = [];
  }

  /** Keeps a corner only if the straight way is blocked. The view's rays give the same answers as the referee's. */
  #extendPath(feet: Vec3): void {
    if (distance(feet, this.#path.at(-1) ?? this.#sent) === 0) return;
    const corner = this.#path.at(-2) ?? this.#sent;
    const isClear = raysOfMove(corner, feet).every((ray) => this.#view.raycast(...ray).outcome === "clear");
    if (isClear) this.#path.pop();
    this.#path.push(feet);
  }

  #isFarAhead(): boolean {
    const points = [this.#sent, ...this.#path];
    const leadMs = points.reduce((sum, to, i) => sum + travelMs(points[i - 1] ?? this.#accepted, to), 0);
    return leadMs > MOST_LEAD_MS || this.#path.length === MAX_PATH_POINTS;
  }
}
