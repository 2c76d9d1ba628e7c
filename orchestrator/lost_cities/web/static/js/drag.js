// Dragging a card from the hand to a place on the table, with a mouse or a finger.

import { $ } from "./dom.js";

const THRESHOLD_PX = 8;

/** `lift(slot)` is called as a drag begins. Dropping on an enabled spot clicks it. */
export function allowDragging(hand, lift) {
  hand.addEventListener("pointerdown", (start) => {
    const slot = start.target.closest("button.slot:enabled");
    if (!slot || start.button) return;
    const [card, listening] = [$(".card", slot), new AbortController()];
    const on = (name, handler) => document.addEventListener(name, handler, { signal: listening.signal });

    on("pointermove", ({ clientX, clientY }) => {
      const [x, y] = [clientX - start.clientX, clientY - start.clientY];
      if (!slot.matches(".dragged")) {
        if (Math.hypot(x, y) < THRESHOLD_PX) return;
        slot.classList.add("dragged");
        lift(slot);
      }
      card.style.translate = `${x}px ${y}px`;
    });

    function release({ type, clientX, clientY }) {
      listening.abort();
      const dropped = type === "pointerup" && slot.matches(".dragged");
      const spot = dropped && document.elementFromPoint(clientX, clientY)?.closest(".spot:enabled");
      if (spot) return spot.click(); // the card stays where it fell until the server answers
      slot.classList.remove("dragged");
      card.style.translate = "";
    }
    on("pointerup", release);
    on("pointercancel", release);
  });
}
