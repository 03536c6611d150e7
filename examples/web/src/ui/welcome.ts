import { tidyLine } from "../../shared/text.js";
import { MAX_NAME_LENGTH } from "../../shared/tuning.js";
import { recall, remember } from "../storage.js";
import { element } from "./dom.js";

function askName(): Promise<string> {
  const [form, input] = [element("welcome"), element("name", HTMLInputElement)];
  const lastName = recall("localStorage", "name");
  [form.hidden, input.value] = [false, lastName ?? ""];
  input.focus();
  input.oninput = () => {
    input.setCustomValidity("");
  };
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const name = tidyLine(input.value, MAX_NAME_LENGTH);
      input.setCustomValidity(name ? "" : `A name has 1 to ${MAX_NAME_LENGTH} characters.`);
      if (!input.reportValidity() || !name) return;
      input.blur();
      form.hidden = true;
      element("help").hidden = lastName !== undefined;
      resolve(name);
    };
  });
}

/** Returns the name in the address, or the one that this tab had before a reload, or else asks for one. */
export async function chooseName(given: string | undefined): Promise<string> {
  const name = tidyLine(given ?? recall("sessionStorage", "name"), MAX_NAME_LENGTH) ?? (await askName());
  remember("sessionStorage", "name", name);
  remember("localStorage", "name", name);
  return name;
}
