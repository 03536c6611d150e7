import { element, setText } from "./dom.js";

const TOAST_MS = 3000;
let toastTimer: ReturnType<typeof setTimeout> | undefined;

/** Says why play has stopped, or with no text that it goes on. */
export function showStatus(text: string | undefined): void {
  element("status").hidden = text === undefined;
  setText(element("status-text"), text ?? "");
}

/** Shows a status with a button, and resolves when that is pressed. */
export async function askToGoOn(text: string, label: string): Promise<void> {
  const button = element("go-on");
  showStatus(text);
  [button.textContent, button.hidden] = [label, false];
  await new Promise((resolve) => (button.onclick = resolve));
  button.hidden = true;
  showStatus("Joining…");
}

export function showToast(text: string): void {
  const toast = element("toast");
  [toast.textContent, toast.hidden] = [text, false];
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MS);
}

export function showLoading(fraction: number): void {
  element("loading").hidden = fraction === 1;
  element("loading-bar", HTMLProgressElement).value = fraction;
}
