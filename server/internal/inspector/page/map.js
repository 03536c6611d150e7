// The chunks in memory, seen from above: x grows to the right, and z downwards.

import { byID, find, h, render } from "./dom.js";
import { count, ownerHue, ownerLabel, plural } from "./format.js";
import { isFrozen } from "./live.js";

/** @import {ChunkMap, Square, View} from "./api.js" */

const leastSide = 8;
const mostSide = 2 ** 29;
const mostLabels = 8;
const mostLabelLength = 30;
/** No chunk is this far from the origin. */
const farthest = 2 ** 31;

/** @type {Record<string, [factor: number, across: number, down: number] | undefined>} as for a zoom */
const keys = {
  ArrowLeft: [1, 1 / 4, 1 / 2],
  ArrowRight: [1, 3 / 4, 1 / 2],
  ArrowUp: [1, 1 / 2, 1 / 4],
  ArrowDown: [1, 1 / 2, 3 / 4],
  "+": [1 / 2, 1 / 2, 1 / 2],
  "=": [1 / 2, 1 / 2, 1 / 2],
  "-": [2, 1 / 2, 1 / 2],
};

export class ChunkMapView {
  #canvas = find("map-tiles", HTMLCanvasElement);
  /** @type {Square | null} what to show, or null for everything */
  window = null;
  /** @type {Square} */
  #shown = { x: 0, z: 0, side: leastSide };
  #refresh;

  /** @param {() => void} refresh */
  constructor(refresh) {
    this.#refresh = refresh;
    byID("map-in").onclick = () => this.#zoom(this.#shown, 1 / 2);
    byID("map-out").onclick = () => this.#zoom(this.#shown, 2);
    byID("map-fit").onclick = () => this.#moveTo(null);
    byID("map").onkeydown = (event) => {
      const move = keys[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || (!move && event.key !== "Home")) return;
      event.preventDefault();
      // A key that is held repeats before the last answer has come.
      if (move) this.#zoom(this.window ?? this.#shown, ...move);
      else this.#moveTo(null);
    };
    byID("map").onclick = ({ clientX, clientY }) => {
      const box = this.#canvas.getBoundingClientRect();
      this.#zoom(this.#shown, 1 / 2, (clientX - box.x) / box.width, (clientY - box.y) / box.height);
    };
  }

  /**
   * @param {Square} from
   * @param {number} factor
   * @param {number} across the new centre, as shares of the side of from
   * @param {number} down
   */
  #zoom(from, factor, across = 0.5, down = 0.5) {
    const side = Math.round(Math.min(Math.max(from.side * factor, leastSide), mostSide));
    /** @param {number} centre */
    const start = (centre) => Math.round(Math.min(Math.max(centre, -farthest), farthest) - side / 2);
    this.#moveTo({ x: start(from.x + across * from.side), z: start(from.z + down * from.side), side });
  }

  /** @param {Square | null} window */
  #moveTo(window) {
    this.window = window;
    this.#refresh();
  }

  reset() {
    this.window = null;
    this.#canvas.width = 0;
    render(byID("map-overlay"));
    render(byID("map-key"));
  }

  /** @param {ChunkMap} map */
  show(map) {
    // A frozen page moves over the tiles that it has.
    this.#shown = (isFrozen() && this.window) || map.window;
    const { x, z, side } = this.#shown;
    this.#drawTiles(map);
    byID("map-fit").setAttribute("aria-pressed", String(this.window === null));
    render(
      byID("map-overlay"),
      h("svg", {}, ...map.views.map((view) => outline(view, this.#shown, map.views.length <= mostLabels))),
      map.resident + map.loading + map.views.length === 0 && h("p.empty", {}, "No chunk is in memory."),
    );
    render(
      byID("map-key"),
      h(
        "p.legend",
        {},
        h("span.resident", {}, "resident ", h("b", {}, count(map.resident))),
        h("span.loading", {}, "loading ", h("b", {}, count(map.loading))),
        h("span.view", {}, h("b", {}, count(map.views.length)), map.views.length === 1 ? " view" : " views"),
      ),
      h("p.extent", {}, `x ${count(x)} to ${count(x + side - 1)} across, z ${count(z)} to ${count(z + side - 1)} down`),
      map.views.length > 0 && h("p.views", {}, ...map.views.map((view) => this.#viewButton(view))),
      map.partial && h("p.hint", {}, "The world has more chunks or views than the map takes in."),
    );
  }

  /** @param {View} view */
  #viewButton(view) {
    return h(
      "button",
      {
        key: `${view.owner} ${view.id}`,
        vars: { hue: ownerHue(view.owner) },
        title: `Go to view ${view.id}, at chunk ${view.center.join(", ")}; it is ${plural(view.far.side, "chunk")} wide`,
        onClick: () => this.#zoom(view.far, 1.3),
      },
      h("bdi", {}, ownerLabel(view.owner, view.ownerName)),
    );
  }

  /** @param {ChunkMap} map */
  #drawTiles({ tiles, tileSide, window }) {
    const canvas = this.#canvas;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio);
    const size = (canvas.width * tileSide) / this.#shown.side;
    const [firstColumn, firstRow] = [(this.#shown.x - window.x) / tileSide, (this.#shown.z - window.z) / tileSide];
    const gap = size >= 5 ? 1 : 0;
    // The sheet gives the canvas these two colours, so that they follow the theme.
    const { color: resident, outlineColor: loading } = getComputedStyle(canvas);
    const deepest = tiles.reduce((most, tile) => Math.max(most, tile[2] + tile[3]), 1);
    for (const [across, down, residentChunks, loadingChunks] of tiles) {
      const [column, row] = [across - firstColumn, down - firstRow];
      const [left, top] = [Math.round(column * size), Math.round(row * size)];
      pen.fillStyle = loadingChunks > 0 ? loading : resident;
      pen.globalAlpha = (loadingChunks > 0 ? 0.5 : 0.16) + (0.44 * (residentChunks + loadingChunks)) / deepest;
      pen.fillRect(left, top, Math.round((column + 1) * size) - left - gap, Math.round((row + 1) * size) - top - gap);
    }
  }
}

/**
 * @param {View} view
 * @param {Square} window
 * @param {boolean} hasLabel
 */
function outline(view, window, hasLabel) {
  /** @param {number} chunks */
  const length = (chunks) => `${(100 * chunks) / window.side}%`;
  /** @param {Square} square */
  const box = ({ x, z, side }) => ({ x: length(x - window.x), y: length(z - window.z), width: length(side), height: length(side) });
  const [x, y] = [length(view.center[0] + 0.5 - window.x), length(view.center[2] + 0.5 - window.z)];
  const near = box(view.near);
  const letters = [...ownerLabel(view.owner, view.ownerName)];
  const label = letters.slice(0, mostLabelLength).join("") + (letters.length > mostLabelLength ? "…" : "");
  return h(
    "g",
    { key: `${view.owner} ${view.id}`, vars: { hue: ownerHue(view.owner) } },
    view.far.side > view.near.side && h("rect.far", box(view.far)),
    h("rect.near", near),
    h("circle", { cx: x, cy: y, r: 3.5 }),
    hasLabel && h("text", { x, y: near.y, dy: -6 }, label),
  );
}
