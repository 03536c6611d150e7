import { Material } from "./world.js";

export const ITEMS = ["coal", "wood", "fuel", "gold", "sand", "dirt", "stone", "glass", "lantern"] as const;
export type Item = (typeof ITEMS)[number];

export interface Stack {
  readonly item: Item;
  readonly count: number;
}

/** The items that can be built, and the material of each. */
export const BLOCKS = {
  wood: Material.planks,
  dirt: Material.dirt,
  stone: Material.stone,
  glass: Material.glass,
} as const satisfies Partial<Record<Item, number>>;
export type Block = keyof typeof BLOCKS;

/** What digging a material yields. Leaves yield nothing. */
export const YIELDS: ReadonlyMap<number, Item> = new Map([
  [Material.stone, "stone"],
  [Material.dirt, "dirt"],
  [Material.grass, "dirt"],
  [Material.moss, "dirt"],
  [Material.sand, "sand"],
  [Material.coal, "coal"],
  [Material.gold, "gold"],
  [Material.bark, "wood"],
  [Material.planks, "wood"],
  [Material.glass, "glass"],
]);

export interface Recipe {
  readonly needs: readonly Stack[];
  readonly count: number;
  readonly ms: number;
}

const stack = (count: number, item: Item): Stack => ({ item, count });

export const RECIPES = {
  fuel: { needs: [stack(2, "coal"), stack(1, "wood")], count: 1, ms: 8000 },
  glass: { needs: [stack(2, "sand"), stack(1, "coal")], count: 4, ms: 6000 },
  lantern: { needs: [stack(3, "gold"), stack(1, "glass")], count: 1, ms: 20_000 },
} as const satisfies Partial<Record<Item, Recipe>>;
export type Product = keyof typeof RECIPES;

export function keysOf<K extends string>(table: Readonly<Record<K, unknown>>): K[] {
  return Object.keys(table) as K[];
}
