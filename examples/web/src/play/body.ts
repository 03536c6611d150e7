import { splitCube, type Vec3, type View } from "frametide";
import { BODY_SIZE, bodyOf, offset } from "../../shared/geometry.js";
import { BOUNDS, Material } from "../../shared/world.js";

/** What the player wants to do. */
export interface Intent {
  /** Together these have a length of at most 1. */
  readonly east: number;
  readonly south: number;
  /** 1 jumps or rises, and -1 sinks. */
  readonly up: number;
  readonly isFlying: boolean;
}

// In cubes and seconds. All are within the referee's limits.
const SPEEDS = { walking: 6.5, swimming: 4, flying: 10 } as const;
const GRAVITY = 28;
const JUMP_SPEED = 8.8;
const FALL_SPEED = 24;
/** How quickly the speed becomes the one that is wanted. */
const GRIP = 14;

const ease = (from: number, to: number, seconds: number): number => to + (from - to) * Math.exp(-GRIP * seconds);

export function isWater(view: View, point: Vec3): boolean {
  const { first, second } = splitCube(view.cube(point) ?? 0);
  return first === Material.water || second === Material.water;
}

/** A player's body. The view does the colliding, slopes included, and this adds speed and gravity. */
export class Body {
  feet: Vec3;
  yaw: number;
  isGrounded = false;
  /** It is inside the ground, and only the referee can get it out. */
  isStuck = false;
  readonly #view: View;
  readonly #velocity = { x: 0, y: 0, z: 0 };
  #isAtLedge = false;

  constructor(view: View, { x, y, z, yaw }: Vec3 & { yaw: number }) {
    this.#view = view;
    this.feet = { x, y, z };
    this.yaw = yaw;
  }

  step(intent: Intent, seconds: number): void {
    const velocity = this.#velocity;
    const gait = intent.isFlying
      ? "flying"
      : isWater(this.#view, offset(this.feet, 0, 0.9, 0))
        ? "swimming"
        : "walking";
    velocity.x = ease(velocity.x, intent.east * SPEEDS[gait], seconds);
    velocity.z = ease(velocity.z, intent.south * SPEEDS[gait], seconds);
    if (intent.east || intent.south) this.yaw = Math.atan2(-intent.east, -intent.south);

    const hugsGround = gait === "walking" && this.isGrounded;
    if (gait === "flying") velocity.y = ease(velocity.y, intent.up * SPEEDS.flying, seconds);
    else if (this.#isAtLedge && (this.isGrounded || gait === "swimming")) velocity.y = JUMP_SPEED;
    else if (gait === "swimming") velocity.y = ease(velocity.y, (intent.up || 0.4) * SPEEDS.swimming, seconds);
    else if (hugsGround && intent.up > 0) velocity.y = JUMP_SPEED;
    else velocity.y = Math.max(velocity.y - GRAVITY * seconds, -FALL_SPEED);

    this.#move({ x: velocity.x * seconds, y: velocity.y * seconds, z: velocity.z * seconds }, intent);
    if (hugsGround && !this.isGrounded && velocity.y <= 0) this.#stepDown(1.5 * SPEEDS.walking * seconds);
  }

  #move(motion: Vec3, intent: Intent): void {
    const within = (axis: keyof Vec3): number =>
      Math.min(Math.max(motion[axis], BOUNDS.min[axis] + 1 - this.feet[axis]), BOUNDS.max[axis] - 1 - this.feet[axis]);
    const end = this.#view.moveBox(bodyOf(this.feet), { x: within("x"), y: within("y"), z: within("z") });
    this.feet = offset(end.box.min, BODY_SIZE.x / 2, 0, BODY_SIZE.z / 2);
    this.isGrounded = end.ground !== undefined;
    this.isStuck = end.stuck;
    this.#isAtLedge = end.wall !== undefined && this.#hasRoomAbove(intent);
    const isStopped = this.#velocity.y > 0 ? end.ceiling : (end.ground ?? end.missing);
    if (isStopped) this.#velocity.y = 0;
  }

  /** A player who walks into a single cube hops onto it, which spares a thumb. */
  #hasRoomAbove({ east, south }: Intent): boolean {
    if (!east && !south) return false;
    const raised = this.#view.moveBox(bodyOf(this.feet), { x: 0, y: 1.25, z: 0 });
    return !raised.ceiling && !this.#view.moveBox(raised.box, { x: east / 4, y: 0, z: south / 4 }).wall;
  }

  /** Keeps the feet on a slope that falls away, down which they would otherwise bounce. */
  #stepDown(depth: number): void {
    const { box, ground } = this.#view.moveBox(bodyOf(this.feet), { x: 0, y: -depth, z: 0 });
    if (!ground) return;
    this.feet = { ...this.feet, y: box.min.y };
    this.isGrounded = true;
    this.#velocity.y = 0;
  }
}
