// The dialogs that confirm a disconnection and ask for a token.

import { hasToken, setToken } from "./api.js";
import { byID, find, onSubmit } from "./dom.js";
import { ownerLabel } from "./format.js";

/** @import {Owner} from "./api.js" */

const confirmation = find("confirm", HTMLDialogElement);

/**
 * @param {Owner} owner
 * @returns {Promise<boolean>}
 */
export function confirmDisconnect(owner) {
  byID("confirm-owner").textContent = ownerLabel(owner.id, owner.name);
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.onclose = () => resolve(confirmation.returnValue === "yes");
  });
}

/**
 * Reads a line of a token file as the server does, in internal/credential. It returns "" if the line has no token.
 *
 * @param {string} line
 */
function tokenOf(line) {
  const [word = "", next = "#"] = line.replaceAll("\u200b", "").trim().split(/\s+/);
  const token = word.replace(/^(["'])(.+)\1$/, "$2");
  // Anything else cannot go in a header.
  return !word.startsWith("#") && next.startsWith("#") && /^[!-~]+$/.test(token) ? token : "";
}

export class SignIn {
  #dialog = find("sign-in", HTMLDialogElement);
  #problem = byID("sign-in-problem");

  /** @param {() => void} retry */
  constructor(retry) {
    const input = find("token", HTMLInputElement);
    onSubmit("sign-in-form", () => {
      const token = tokenOf(input.value);
      if (token === "") {
        this.#problem.textContent = "a token is one word of ASCII letters, digits and signs";
        return;
      }
      setToken(token);
      input.value = "";
      this.#dialog.close();
    });
    this.#dialog.onclose = retry;
  }

  get isOpen() {
    return this.#dialog.open;
  }

  /** @param {string} refusal the server's words */
  ask(refusal) {
    confirmation.close("");
    this.#problem.textContent = hasToken() ? refusal : "";
    setToken("");
    this.#dialog.showModal();
  }
}
