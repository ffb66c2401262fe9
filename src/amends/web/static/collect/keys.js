// The keyboard. A control names its own key in data-key.

import * as answers from "./answers.js";
import { recall, remember } from "./memory.js";
import { enlarge } from "./sides.js";

const shortcuts = document.getElementById("shortcuts");
const judging = document.getElementById("judging");
const store = document.getElementById("store");
const controls = [...document.querySelectorAll("[data-key]")];

const WHILE_JUDGING = { j: () => answers.move(1), k: () => answers.move(-1), z: enlarge };
for (const digit of [0, 1, 2, 3, 4, 5]) WHILE_JUDGING[digit] = () => answers.rate(digit);

function actionFor({ key, target, shiftKey, ctrlKey, metaKey, altKey }) {
  if (key === "Enter") {
    const isOwn = shiftKey || (target.matches("button") && !ctrlKey && !metaKey);
    return judging.hidden || isOwn ? null : () => store.click();
  }
  if (target.matches("textarea")) return key === "Escape" ? answers.askForChoice : null;
  if (ctrlKey || metaKey || altKey || !shortcuts.checked || target.type === "text") return null;
  const letter = key.toLowerCase();
  const control = controls.find((each) => each.dataset.key === letter && each.offsetParent);
  if (!control) return judging.hidden ? null : WHILE_JUDGING[letter];
  return () => {
    if (!control.matches("button")) control.focus();
    control.click();
  };
}

document.addEventListener("keydown", (event) => {
  const action = event.isComposing || !event.key ? null : actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer pair after pair.
  if (!judging.inert && (!event.repeat || /^[jkqwop]$/i.test(event.key))) action();
});

for (const control of controls) control.setAttribute("aria-keyshortcuts", control.dataset.key);
shortcuts.checked = recall("shortcuts") ?? true;
shortcuts.addEventListener("change", () => remember("shortcuts", shortcuts.checked));
