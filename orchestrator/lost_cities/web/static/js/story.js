// The words beside the table: the list of moves, the headline and the ending.

import { setup, symbolElement } from "./cards.js";
import { $, element, number } from "./dom.js";

const log = $("#log");

/** Add the entries that the list lacks. */
export function showLog(entries) {
  const shown = Number(log.lastElementChild?.dataset.move ?? 0);
  if (entries[0]?.number > shown + 1) log.replaceChildren(); // moves were missed
  const unseen = entries.filter((entry) => entry.number > shown);
  log.append(
    ...unseen.map((entry) => {
      const who = element("bdi", {}, setup.names[entry.seat]);
      const line = element("li", {}, element("span", {}, entry.number), who, symbolElement(entry.card?.[0]), entry.words);
      line.dataset.move = entry.number;
      return line;
    }),
  );
  scrollLog();
}

export function markInLog(move) {
  $("[aria-current]", log)?.removeAttribute("aria-current");
  $(`[data-move="${Math.max(1, move)}"]`, log)?.setAttribute("aria-current", move ? "step" : "false");
  scrollLog();
}

function scrollLog() {
  const line = $("[aria-current]", log);
  log.scrollTop = line ? line.offsetTop - log.clientHeight / 2 : log.scrollHeight;
}
new ResizeObserver(scrollLog).observe(log);

export function announce(headline, advice) {
  $("#headline").replaceChildren(element("bdi", {}, headline));
  $("#advice").textContent = advice;
}

export function announceEnding({ winner, cause }, scene) {
  const [low, high] = scene.sides.map((side) => side.score).sort((a, b) => a - b);
  const headline = winner !== null ? `${setup.names[winner]} won` : cause ? "Nobody won" : "A tie";
  announce(headline, cause ? `By forfeit: ${cause}.` : `The final score is ${number(high)} to ${number(low)}.`);
  $("#while-playing").hidden = true;
  $("#afterwards").hidden = false;
}
