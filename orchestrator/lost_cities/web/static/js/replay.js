// Stepping through a finished game. The address always names the position shown.

import { setup } from "./cards.js";
import { $, $$, data, element, notify, onKeys } from "./dom.js";
import { request } from "./server.js";
import { markInLog, showLog } from "./story.js";
import { show } from "./table.js";

const VIEWS = ["all", "0", "1"];
const AUTO_MS = 750;
const ADDRESS_MS = 150; // browsers refuse an address that changes with every repeat of a key

const [scenes, log] = data("positions");
const last = scenes.length - 1;
const asked = new URLSearchParams(location.search);
let view = VIEWS.includes(asked.get("view")) ? asked.get("view") : "all";
let at, timer, addressing;

function go(move) {
  const from = at;
  at = Math.max(0, Math.min(last, move));
  const sides = scenes[at].sides.map((side, seat) => (["all", String(seat)].includes(view) ? side : { ...side, hand: null }));
  const entry = log[at - 1];
  const near = view === "all" ? setup.seat : Number(view);
  show({ ...scenes[at], sides }, { near, move: entry, fly: at === from + 1, over: at === last });

  tell(entry);
  $("#scrubber").value = at;
  $(`[name="view"][value="${view}"]`).checked = true;
  markInLog(at);
  moveCursor();

  const address = ($("#position-link").href = `?move=${at}&view=${view}`);
  clearTimeout(addressing);
  addressing = setTimeout(() => history.replaceState(null, "", address), ADDRESS_MS);
  if (at === last) autoplay(false);
}

/** A bot's notes come only to its own identity. One past the last move says why it forfeited. */
function tell(entry) {
  const mover = entry && element("bdi", {}, setup.names[entry.seat]);
  const told = entry ? [`Move ${at} of ${last}, by `, mover, `\n${entry.words}`] : ["The deal"];
  const notes = [setup.notes[at - 1], at === last && setup.notes[last]].filter(Boolean);
  $("#advice").replaceChildren(...told, ...notes.map((note) => `\n“${note}”`));
}

function moveCursor() {
  const cursor = $("#cursor");
  for (const end of ["x1", "x2"]) cursor?.setAttribute(end, `${(100 * at) / cursor.dataset.span}%`);
}

function autoplay(on) {
  clearInterval(timer);
  if (on && at === last && last) go(0);
  timer = on && setInterval(() => go(at + 1), AUTO_MS);
  $('[data-step="auto"]').ariaPressed = on;
}

function jump(move, newView = view) {
  view = newView;
  autoplay(false);
  go(move);
}

const steps = {
  first: () => jump(0),
  back: () => jump(at - 1),
  auto: () => autoplay(!timer),
  forward: () => jump(at + 1),
  last: () => jump(last),
};
for (const button of $$("[data-step]")) button.onclick = steps[button.dataset.step];
onKeys({
  home: steps.first,
  arrowleft: steps.back,
  p: steps.auto,
  arrowright: steps.forward,
  end: steps.last,
  v: () => jump(at, VIEWS[(VIEWS.indexOf(view) + 1) % VIEWS.length]),
});
$("#scrubber").oninput = (event) => jump(Number(event.target.value));
$(".views").onchange = (event) => jump(at, event.target.value);

$(".panel").addEventListener("click", (event) => {
  const [marked, chart] = [event.target.closest("[data-move]"), event.target.closest(".chart")];
  if (marked) {
    event.preventDefault();
    jump(Number(marked.dataset.move), marked.dataset.view);
    $(".table").scrollIntoView({ block: "nearest" });
  } else if (chart) {
    const { x, width } = chart.getBoundingClientRect();
    jump(Math.round(((event.clientX - x) / width) * $("#cursor").dataset.span));
  }
});

showLog(log);
$("#log").classList.add("steps");
go(parseInt(asked.get("move")) || 0);

try {
  $("#analysis").innerHTML = await (await request($("#analysis").dataset.source)).text();
  moveCursor();
} catch (error) {
  $("#analysis").replaceChildren();
  notify(`No analysis. ${error.message}`);
}
