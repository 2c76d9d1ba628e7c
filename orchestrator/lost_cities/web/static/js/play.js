// A game against a built-in. The server offers the legal moves, and rules on each one.

import { cardName, same, setup } from "./cards.js";
import { $, $$, element, notify, onKeys } from "./dom.js";
import { allowDragging } from "./drag.js";
import { request } from "./server.js";
import { announce, announceEnding, showLog } from "./story.js";
import { deck, lanes, show, still } from "./table.js";

const BEAT_MS = 520;
const RETRY_MS = 1500;
const VERBS = { play: "Play", discard: "Discard", draw_deck: "Draw", draw_pile: "Take" };

const hand = $(".hand.near");
let scene, picked, retry;
let offers = []; // empty while a move is on its way

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const drawing = () => offers.some((offer) => offer.kind === "draw_deck");
const pickedCard = () => scene.sides[setup.seat].hand[picked];
const open = () => offers.filter((offer) => drawing() || same(offer.card, pickedCard()));

function spotOf({ kind, card }) {
  if (kind === "draw_deck") return deck;
  return $(kind === "play" ? ".expedition.near" : ".pile", lanes[card[0]]);
}

/** Enable just the cards and places that can be used now. */
function offer() {
  const spots = new Map(open().map((choice) => [spotOf(choice), choice]));
  for (const spot of $$(".spot")) {
    const choice = spots.get(spot);
    Object.assign(spot, { disabled: !choice, onclick: () => make(choice) });
    spot.dataset.verb = VERBS[choice?.kind] ?? "";
  }
  $$(".slot", hand).forEach((slot, place) => {
    Object.assign(slot, { disabled: !offers.length || drawing(), ariaPressed: place === picked, onclick: () => pick(place) });
  });
  $("#hint").disabled = !offers.length;
  if (!offers.length) return;
  if (drawing()) announce("Now draw", spots.size > 1 ? "Draw from the deck, or take the top card of a pile." : "Draw from the deck.");
  else if (picked === undefined) announce("Your turn", "Pick a card to play or discard.");
  else announce("Your turn", `${spots.size > 1 ? "Play or discard" : "You can only discard"} the ${cardName(pickedCard())}.`);
}

function pick(place) {
  if (!offers.length || drawing() || !hand.children[place]) return;
  picked = place;
  offer();
  hand.children[place].focus({ preventScroll: true });
}

async function receive({ scenes, log, offers: next, ending }) {
  for (const [step, latest] of scenes.entries()) {
    if (step && !still.matches) await sleep(BEAT_MS);
    const fly = latest.version === scene?.version + 1;
    scene = latest;
    const over = Boolean(ending) && step === scenes.length - 1;
    show(scene, { near: setup.seat, move: log[scene.version - 1], fly, over, playing: true });
    showLog(log.slice(0, scene.version));
    offer();
    if (scene.mover !== setup.seat) announce(`${setup.names[scene.mover]} to move`, "");
  }
  offers = next;
  offer();
  if (ending) announceEnding(ending, scene);
  else if (!offers.length) retry = setTimeout(catchUp, RETRY_MS);
  else if (drawing()) deck.focus({ preventScroll: true });
}

async function make(choice) {
  if (!choice || !offers.length) return;
  [offers, picked] = [[], undefined];
  offer();
  notify();
  $("#hints").replaceChildren();
  try {
    const response = await request(`${location.pathname}/move`, { version: scene.version, action: choice.action });
    await receive(await response.json());
  } catch (error) {
    notify(error.message);
    retry = setTimeout(catchUp, RETRY_MS);
  }
}

/** After a lost answer, or a move made in another tab, the server's position is the truth. */
async function catchUp() {
  clearTimeout(retry);
  try {
    await receive(await (await request(`${location.pathname}/position`)).json());
    notify();
  } catch (error) {
    notify(error.message);
    retry = setTimeout(catchUp, 2 * RETRY_MS);
  }
}

async function hint() {
  if (!offers.length) return;
  try {
    const advice = await (await request(`${location.pathname}/hint`)).json();
    if (advice.version !== scene.version || !offers.length) return;
    const likely = advice.offers.filter((choice, place) => !place || choice.probability >= 0.01);
    $("#hints").replaceChildren(...likely.map(hintLine));
    pick(scene.sides[setup.seat].hand.findIndex((card) => same(card, likely[0].card)));
    $("#advice").textContent = `deep-cfr would ${likely[0].words.toLowerCase()}.`;
  } catch (error) {
    notify(error.message);
  }
}

function hintLine(choice) {
  const share = `${Math.round(100 * choice.probability)}%`;
  const button = element("button", { onclick: () => make(choice) }, choice.words, element("b", {}, share));
  button.style.setProperty("--share", share);
  return element("li", {}, button);
}

function sideways(step) {
  if (!drawing()) return pick(((picked ?? (step > 0 ? -1 : 0)) + step + hand.children.length) % hand.children.length);
  const spots = open().map(spotOf);
  spots.at((spots.indexOf(document.activeElement) + step) % spots.length).focus();
}

const choose = (kind, color) => make(open().find((choice) => choice.kind === kind && (color === undefined || choice.card[0] === color)));

onKeys({
  arrowleft: () => sideways(-1),
  arrowright: () => sideways(1),
  digit: (digit) => (!drawing() ? pick(digit - 1) : digit ? choose("draw_pile", digit - 1) : choose("draw_deck")),
  p: () => choose("play"),
  d: () => choose("discard"),
  h: hint,
});
allowDragging(hand, (slot) => pick([...hand.children].indexOf(slot)));
$("#hint").onclick = hint;
$("#resign").onsubmit = () => confirm("Resign this game?");
receive(setup.position);
