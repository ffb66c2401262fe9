// The ratings, the choice and the reason.

const scales = [...document.querySelectorAll(".scale")];
const choice = document.getElementById("choice");
const reason = document.getElementById("reason");

let cursor = 0; // the scale that a digit rates; past the last once all are done
let changed = () => {};

const valueIn = (group) => group.querySelector(":checked")?.value ?? null;

function check(group, value) {
  for (const input of group.querySelectorAll("input")) input.checked = input.value === `${value}`;
}

function point(index) {
  cursor = index;
  scales.forEach((scale, each) => scale.classList.toggle("next", each === index));
}

function focus(group) {
  (group.querySelector(":checked") ?? group.querySelector("input")).focus();
}

function markChoice() {
  for (const side of ["a", "b"]) {
    document.getElementById(`side-${side}`).classList.toggle("chosen", valueIn(choice) === side);
  }
}

export function watch(listener) {
  changed = listener;
}

export function read() {
  const text = reason.value.toWellFormed?.() ?? reason.value;
  const draft = { winner: valueIn(choice), a: {}, b: {}, reason: text };
  for (const scale of scales.filter(valueIn)) {
    draft[scale.dataset.side][scale.dataset.dimension] = Number(valueIn(scale));
  }
  return draft;
}

export function write(draft) {
  for (const scale of scales) check(scale, draft[scale.dataset.side][scale.dataset.dimension]);
  check(choice, draft.winner);
  reason.value = draft.reason;
  point(scales.findLastIndex(valueIn) + 1);
  markChoice();
}

export function move(by) {
  point(Math.min(Math.max(cursor + by, 0), scales.length));
  focus(scales[cursor] ?? choice);
}

export function rate(score) {
  if (!scales[cursor]) return;
  check(scales[cursor], score);
  changed();
  move(score ? 1 : 0);
}

export const askForChoice = () => focus(choice);

scales.forEach((scale, index) => {
  scale.addEventListener("focusin", () => point(index));
  scale.addEventListener("change", () => changed());
  // A radio button has no way back of its own, and a mouse needs one.
  for (const input of scale.querySelectorAll("input")) {
    let wasChecked = false;
    input.addEventListener("pointerdown", () => (wasChecked = input.checked));
    input.addEventListener("click", (event) => {
      if (!wasChecked || !event.detail) return;
      check(scale, null);
      changed();
    });
  }
});
choice.addEventListener("change", () => {
  markChoice();
  changed();
});
reason.addEventListener("input", () => changed());
