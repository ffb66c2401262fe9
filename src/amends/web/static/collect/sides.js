// The two plans or trajectories. Their text goes in by textContent alone.

const zoom = document.getElementById("zoom");

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

class Side {
  constructor(letter) {
    this.name = letter.toUpperCase();
    this.card = document.getElementById(`side-${letter}`);
    this.list = this.card.querySelector(".steps");
    this.steps = [];
    this.card.querySelector(".back").addEventListener("click", () => this.step(-1));
    this.card.querySelector(".forth").addEventListener("click", () => this.step(1));
  }

  show({ text, steps }, isTrajectory) {
    this.steps = steps;
    this.card.querySelector(".kind").textContent = isTrajectory ? "Trajectory" : "Plan";
    const shown = this.card.querySelector(".text");
    shown.textContent = text || (isTrajectory ? "It gave none." : "This plan has no text.");
    shown.classList.toggle("muted", !text);
    this.list.replaceChildren(...steps.map((step, index) => this.item(step, index)));
    this.go(0);
  }

  item({ action, output, picture }, index) {
    const item = element("li", "");
    item.append(element("pre", "action", action));
    if (output) item.append(element("pre", "output muted", output));
    if (picture) {
      const alt = `The screen at step ${index + 1} of ${this.name}`;
      const image = Object.assign(element("img", ""), { alt, loading: "lazy", src: picture });
      const button = Object.assign(element("button", "picture"), { title: "Enlarge", type: "button" });
      button.addEventListener("click", () => {
        this.step(index - this.at);
        enlarge();
      });
      image.addEventListener("error", () => this.missing(button, image));
      button.append(image);
      item.append(button);
    }
    return item;
  }

  missing(button, image) {
    const again = element("button", "muted", "The screenshot did not load. Try again");
    again.addEventListener("click", () => {
      again.replaceWith(button);
      image.setAttribute("src", image.getAttribute("src"));
    });
    button.replaceWith(again);
  }

  go(index) {
    this.list.children[this.at]?.removeAttribute("aria-current");
    this.at = Math.max(Math.min(index, this.steps.length - 1), 0);
    const item = this.list.children[this.at];
    item?.setAttribute("aria-current", "step");
    this.list.scrollTop = item?.offsetTop ?? 0;
    const place = item ? `${this.at + 1} of ${this.steps.length}` : "No steps";
    this.card.querySelector(".place").textContent = place;
  }

  step(by) {
    inHand = this;
    this.go(this.at + by);
    if (zoom.open) enlarge();
    else this.list.scrollIntoView({ block: "nearest" });
  }
}

const sides = { a: new Side("a"), b: new Side("b") };
let inHand = sides.a;

export function show(pair) {
  const isTrajectory = pair.a.steps.length + pair.b.steps.length > 0;
  document.body.classList.toggle("trajectories", isTrajectory);
  document.getElementById("scenario-text").textContent = pair.scenario;
  const tags = pair.situation.map((text) => element("li", "tag", text));
  document.getElementById("situation").replaceChildren(...tags);
  for (const letter of ["a", "b"]) sides[letter].show(pair[letter], isTrajectory);
  inHand = sides.a;
}

// A step with no screenshot left the screen as it was.
export function enlarge() {
  const { steps, at, name } = inHand;
  const picture = steps.slice(0, at + 1).findLast((step) => step.picture)?.picture;
  if (!picture) return;
  const title = `${name}, step ${at + 1} of ${steps.length}: ${steps[at].action}`;
  document.getElementById("zoom-title").textContent = title;
  Object.assign(zoom.querySelector("img"), { src: picture, alt: `The screen at step ${at + 1}` });
  if (!zoom.open) zoom.showModal();
}

zoom.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const by = { arrowleft: -1, q: -1, o: -1, arrowright: 1, w: 1, p: 1 }[event.key.toLowerCase()];
  if (by) inHand.step(by);
  else if (event.key.toLowerCase() === "z") zoom.close();
  event.stopPropagation();
});
