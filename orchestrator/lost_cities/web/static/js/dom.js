// Small helpers for the page. Text is only ever set as text.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const data = (id) => JSON.parse(document.getElementById(id).textContent);
export const number = (value) => String(value).replace("-", "−");

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Show a problem at the foot of the page, or clear it. */
export function notify(message = "") {
  Object.assign($("#notice"), { textContent: message, hidden: !message });
}

/** Call `handlers[key]` for a key pressed without a modifier. Digits go to `handlers.digit`. */
export function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const handler = handlers[/^\d$/.test(key) ? "digit" : key];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.type === "radio" && key.startsWith("arrow") && event.target.matches(":focus-visible")) return;
    event.preventDefault();
    handler(Number(key));
  });
}
