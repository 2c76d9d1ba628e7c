// Cards as elements. A card is [colour, rank], rank 0 is a handshake, and null is face down.

import { $, $$, data } from "./dom.js";

export const setup = data("setup");
const { colors, faces } = setup.deck;
const [numbered, handshake, back] = $("#cards").content.children;

export const same = (one, other) => String(one) === String(other);
export const cardName = ([color, rank]) => `${colors[color]} ${faces[rank] || "handshake"}`;

export function cardElement(card) {
  if (!card) return back.cloneNode(true);
  const [color, rank] = card;
  const made = (rank ? numbered : handshake).cloneNode(true);
  made.className = `card ${colors[color]}`;
  made.dataset.card = card;
  made.ariaLabel = cardName(card);
  for (const index of $$("b", made)) index.textContent = faces[rank];
  for (const use of $$(".symbol use", made)) use.setAttribute("href", `#${colors[color]}`);
  $(".land use", made).setAttribute("href", `#land-${colors[color]}`);
  return made;
}

/** A colour's symbol, or the deck's. */
export function symbolElement(color) {
  const made = $(".symbol", numbered).cloneNode(true);
  const name = colors[color] ?? "compass";
  made.classList.add(name);
  $("use", made).setAttribute("href", `#${name}`);
  return made;
}
