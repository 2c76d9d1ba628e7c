// Lays a scene out on the card table. It knows no rules: the server says what is where.

import { cardElement, cardName, same, setup, symbolElement } from "./cards.js";
import { $, $$, element, number } from "./dom.js";

const FLIGHT_MS = 320;
export const still = matchMedia("(prefers-reduced-motion: reduce)");

const layout = $(".layout");
layout.style.setProperty("--colors", setup.deck.colors.length);
export const deck = $(".deck");
export const lanes = setup.deck.colors.map((name, color) => {
  const lane = $("#lane").content.firstElementChild.cloneNode(true);
  lane.classList.add(name);
  $(".pile", lane).append(symbolElement(color));
  return $(".lanes").appendChild(lane);
});

/**
 * `near` is the seat at the bottom, whose cards are buttons if `playing`.
 * `move` is the log's entry that led here; with `fly`, its card is seen to travel.
 */
export function show(scene, { near = 0, move, fly = false, over = false, playing = false }) {
  const side = (seat) => (seat === near ? "near" : "far");
  const origin = move && fly && !still.matches && source(move, side(move.seat))?.getBoundingClientRect();
  const before = move && $$(`.hand.${side(move.seat)} .card`).map((card) => card.dataset.card);

  $(".latest")?.classList.remove("latest");
  scene.sides.forEach((cards, seat) => {
    showSide(cards, side(seat), setup.names[seat], playing && seat === near);
    $(`.plate.${side(seat)}`).classList.toggle("moving", !over && scene.mover === seat);
  });
  lanes.forEach((lane, color) => {
    const [pile, cards] = [$(".pile", lane), scene.piles[color]];
    stack(pile, cards);
    pile.ariaLabel = pile.title = `${setup.deck.colors[color]} pile, from the top: ${listed(cards.toReversed())}`;
  });
  deck.classList.toggle("spent", !scene.deck);
  deck.ariaLabel = `The deck, ${scene.deck} left`;
  $(".count", deck).textContent = `${scene.deck} left`;
  layout.dataset.version = scene.version;

  const arrived = move && destination(move, side(move.seat), fly && before);
  arrived?.classList.add("latest");
  if (arrived && origin) flyFrom(origin, arrived);
}

function showSide({ score, scores, expeditions, hand, known, held }, side, name, pickable) {
  $(`.plate.${side} bdi`).textContent = name;
  $(`.plate.${side} b`).textContent = number(score);
  lanes.forEach((lane, color) => {
    const [row, points] = [$(`.expedition.${side}`, lane), $(`.points.${side}`, lane)];
    stack(row, expeditions[color]);
    row.ariaLabel = `${name}, ${setup.deck.colors[color]} expedition: ${listed(expeditions[color])}`;
    points.textContent = expeditions[color].length ? number(scores[color]) : "";
    points.classList.toggle("losing", scores[color] < 0);
  });
  const cards = hand ?? [...Array(held - known.length).fill(null), ...known];
  const slot = (card) => element(pickable ? "button" : "span", { className: "slot" }, cardElement(card));
  $(`.hand.${side}`).replaceChildren(...cards.map(slot));
  countOff($(`.hand.${side}`), ".slot");
  $(`.hand.${side}`).ariaLabel = `${name}, hand`;
}

const listed = (cards) => cards.map(cardName).join(", ") || "empty";

/** Cards that are already in place stay, since most of the table is the same after a move. */
function stack(parent, cards) {
  const shown = $$(".card", parent);
  const differs = shown.findIndex((card, place) => !same(card.dataset.card, cards[place]));
  const kept = differs < 0 ? shown.length : differs;
  shown.slice(kept).forEach((card) => card.remove());
  parent.append(...cards.slice(kept).map(cardElement));
  countOff(parent, ".card");
}

/** The stylesheet fans the children out by these numbers. */
function countOff(parent, selector) {
  const children = $$(selector, parent);
  parent.style.setProperty("--count", children.length);
  children.forEach((child, place) => child.style.setProperty("--place", place));
}

const inHand = (card, side) => $(`.hand.${side} [data-card="${card}"]`) ?? $$(`.hand.${side} .back`).at(-1);

function source({ kind, card }, side) {
  if (kind === "draw_deck") return deck;
  return kind === "draw_pile" ? $(".pile", lanes[card[0]]) : inHand(card, side);
}

/** The log does not name a card from the deck: it is the one that `before` lacks. */
function destination({ kind, card }, side, before) {
  if (kind === "play") return $(`.expedition.${side}`, lanes[card[0]]).lastElementChild;
  if (kind === "discard") return $(".pile", lanes[card[0]]).lastElementChild;
  if (kind === "draw_pile") return inHand(card, side);
  const isNew = (held, place) => place === before.length || held.dataset.card !== before[place];
  return before ? $$(`.hand.${side} .card`).find(isNew) : undefined;
}

function flyFrom(origin, card) {
  const landing = card.getBoundingClientRect();
  const from = `translate(${origin.x - landing.x}px, ${origin.y - landing.y}px)`;
  card.classList.add("flying");
  card.animate({ transform: [from, "none"] }, { duration: FLIGHT_MS, easing: "ease-out" }).onfinish = () =>
    card.classList.remove("flying");
}
