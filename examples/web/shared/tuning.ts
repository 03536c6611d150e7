// The game's numbers. Lengths are in cubes, and speeds in cubes a second.

export const MAX_PLAYERS = 4;
/** A player whose connection is lost keeps their session, and so their place among the four, for this long. */
export const GRACE_MS = 30_000;

export const REACH = 6;
export const TOOL_COOLDOWN_MS = 300;
export const TALK_COOLDOWN_MS = 1000;
export const OFFER_MS = 30_000;
export const MAX_TRADE_COUNT = 99;
export const MAX_NAME_LENGTH = 16;
export const MAX_CHAT_LENGTH = 140;

/** The referee's limits. The page's own speeds are a little lower. */
export const MAX_SPEED = 12;
export const MAX_FALL_SPEED = 30;
/** How much unused time a player may spend on one move, so that a late message is no offence. */
export const MOVE_SLACK_MS = 1000;
export const MAX_PATH_POINTS = 16;

export const DAY_MS = 75_000;
export const NIGHT_MS = 45_000;

/** The ship comes in this long after the fire is lit. */
export const ROUND_SECONDS = 240;
export const ENDING_MS = 12_000;
/** The fire loses 1 a second by day, and 2 by night. */
export const FIRE_PER_FUEL = 40;
export const MAX_FIRE = 120;

export const CAMP_WARMTH_RADIUS = 14;
/** Chill rises by 1 for each second in the cold, and a player faints at this. */
export const MAX_CHILL = 25;

/** A player who stays away this long loses their pass, their place and their bag. */
export const FORGET_AFTER_DAYS = 30;
