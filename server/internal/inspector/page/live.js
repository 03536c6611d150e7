// The button that freezes the page, and says whether what it shows is current.

import { byID } from "./dom.js";

let frozen = false;
let stale = false;

export const isFrozen = () => frozen;

/** @param {boolean} isSo */
export function setFrozen(isSo) {
  frozen = isSo;
  show();
}

/** @param {boolean} isSo */
export function setStale(isSo) {
  stale = isSo;
  show();
}

function show() {
  const running = stale ? "Not live" : "Live";
  byID("live").textContent = frozen ? "Frozen" : running;
  document.body.classList.toggle("frozen", frozen);
  document.body.classList.toggle("stale", stale);
}
