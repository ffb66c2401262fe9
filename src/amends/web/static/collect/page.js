// From pair to pair. The page moves on only once Amends has said that the answer is stored.

import * as answers from "./answers.js";
import "./keys.js";
import { recall, recallInTab, remember, rememberInTab } from "./memory.js";
import { ask } from "./server.js";
import * as sides from "./sides.js";

const $ = (id) => document.getElementById(id);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const SOON = 150;
const AGAIN = 1500;

let rater = document.body.dataset.rater || recallInTab("rater");
let open = null; // the pair on the screen: its ticket, its draft, and whether Amends has that
let isBusy = false;
let timer;

function later(work, delay) {
  clearTimeout(timer);
  timer = setTimeout(work, delay);
}

function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function showOnly(name) {
  for (const id of ["naming", "judging", "stale", "done"]) $(id).hidden = id !== name;
  $("verdict").hidden = name !== "judging";
  $("progress").hidden = name === "naming";
}

function setBusy(value) {
  isBusy = $("judging").inert = $("verdict").inert = value;
}

function askName() {
  open = null;
  showOnly("naming");
  $("name").value ||= recall("rater") ?? "";
  $("name").focus();
  $("name").select();
}

function showProgress({ judged, pairs, skipped, stored }) {
  Object.assign(document.querySelector("progress"), { max: pairs, value: judged });
  $("count").textContent = `${judged.toLocaleString("en")} of ${counted(pairs, "pair")} judged`;
  $("rater").textContent = rater;
  $("bring-back").hidden = !skipped;
  $("bring-back").firstChild.textContent = `Bring back ${skipped} skipped`;
  $("tally").textContent =
    `You judged ${counted(judged, "pair")}${skipped ? ` and skipped ${skipped}` : ""}. ` +
    `The file holds ${counted(stored, "judgment")}.`;
}

function showPair(pair) {
  const kept = recall(`draft ${pair.ticket}`);
  const isSaved = !(kept?.revision > pair.draft.revision);
  open = { ticket: pair.ticket, draft: isSaved ? pair.draft : kept, isSaved };
  sides.show(pair);
  answers.write(open.draft);
  if (isSaved) remember(`draft ${pair.ticket}`, null);
  else later(save, 0);
}

async function load(news = "") {
  clearTimeout(timer);
  open = null;
  setBusy(true);
  let view;
  try {
    view = await ask("pair", { rater });
  } catch (failure) {
    say("trouble", `${news} The next pair did not come. ${failure.message}`.trim());
    if (failure.mayPass) return later(() => load(news), AGAIN);
    say("trouble", failure.message);
    setBusy(false);
    return askName();
  }
  rater = view.rater;
  rememberInTab("rater", rater);
  remember("rater", rater);
  setBusy(false);
  showOnly(view.pair ? "judging" : "done");
  showProgress(view);
  if (view.pair) showPair(view.pair);
  say("trouble", "");
  say("news", news && `${news} ${$("count").textContent}.`);
  $(view.pair ? "scenario" : "done").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// It waits for a key of its own, or the keys meant for this pair would answer the next.
function showStale() {
  $("unsent").textContent = open.draft.reason;
  $("unsent").hidden = !open.draft.reason;
  open = null;
  say("trouble", "");
  say("news", "");
  showOnly("stale");
  $("stale").focus();
}

async function save() {
  const [mine, draft] = [open, open?.draft];
  if (!mine || mine.isSaved || isBusy) return;
  const isCurrent = () => mine === open && draft === mine.draft && !isBusy;
  try {
    await ask("draft", { rater, ticket: mine.ticket, draft });
  } catch (failure) {
    if (!isCurrent()) return;
    // If an answer was sent, it may be that very answer which closed the pair.
    if (failure.isStale) return mine.sent?.draft === draft ? finish(mine.sent.path) : showStale();
    const hope = failure.mayPass ? " Your answers stay in this tab, which keeps trying." : "";
    say("trouble", `Not saved. ${failure.message}${hope}`);
    say("news", "");
    if (failure.mayPass) later(save, AGAIN);
    return;
  }
  if (!isCurrent()) return;
  mine.isSaved = true;
  remember(`draft ${mine.ticket}`, null);
  say("trouble", mine.sent?.draft === draft ? mine.sent.trouble : "");
  say("news", "Draft saved.");
}

async function finish(path) {
  if (!open || isBusy) return;
  if (path === "judgment" && !open.draft.winner) {
    say("trouble", "Choose A, B or a tie first.");
    return answers.askForChoice();
  }
  const { ticket, draft } = open;
  const focused = document.activeElement;
  const what = path === "skip" ? "Not skipped." : "Not stored.";
  setBusy(true);
  try {
    await ask(path, { rater, ticket, draft });
  } catch (failure) {
    setBusy(false);
    if (failure.isStale) return showStale();
    open.sent = { path, draft, trouble: `${what} Your answers are kept as a draft: try again.` };
    open.isSaved = false;
    say("trouble", `${what} ${failure.message}`);
    say("news", "");
    focused.focus();
    // While Amends is away, the draft's save finds out when it is back.
    if (failure.isSilence) later(save, AGAIN);
    else clearTimeout(timer);
    return;
  }
  remember(`draft ${ticket}`, null);
  await load(path === "skip" ? "Skipped." : "Stored.");
}

async function bringBack() {
  if (isBusy) return;
  await save();
  try {
    await ask("bring-back", { rater });
  } catch (failure) {
    return say("trouble", failure.message);
  }
  await load();
}

answers.watch(() => {
  if (!open) return;
  const revision = Math.max(Date.now(), open.draft.revision + 1);
  Object.assign(open, { draft: { ...answers.read(), revision }, isSaved: false });
  remember(`draft ${open.ticket}`, open.draft);
  say("news", "");
  later(save, SOON);
});

$("naming").addEventListener("submit", (event) => {
  event.preventDefault();
  rater = $("name").value;
  if (!isBusy) load();
});
$("leave")?.addEventListener("click", async () => {
  if (isBusy) return;
  await save();
  rememberInTab("rater", null);
  askName();
});
$("store").addEventListener("click", () => finish("judgment"));
// The second click of a double click would land on the next pair.
$("skip").addEventListener("click", (event) => event.detail < 2 && finish("skip"));
$("bring-back").addEventListener("click", bringBack);
$("go-on").addEventListener("click", () => isBusy || load());
addEventListener("pagehide", save);
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.scrollPaddingBottom = `${target.offsetHeight + 16}px`;
}).observe(document.querySelector("footer"));

if (rater) load();
else askName();
