// Talking to the server: single requests, and feeds that last as long as the page is in view.

import { notify } from "./dom.js";

const UNREACHABLE = "The server cannot be reached. Nothing is lost.";
const RETRY_MS = 3000;

/** GET, or POST the fields. A refusal throws the server's own words. */
export async function request(address, fields) {
  const post = fields && { method: "POST", body: new URLSearchParams(fields) };
  const response = await fetch(address, { headers: { accept: "application/json" }, ...post }).catch(() => null);
  if (response?.ok) return response;
  const refusal = await response?.json().catch(() => null);
  throw new Error(refusal?.error ?? UNREACHABLE);
}

/** Pass each event's text to `receive`. Returns a function that stops following. */
export function follow(address, receive) {
  let source, retry;

  function close() {
    source?.close();
    clearTimeout(retry);
  }

  // A browser allows one host six connections, so tabs in the background give theirs up.
  function connect() {
    close();
    if (document.hidden) return;
    source = new EventSource(address);
    source.onmessage = (event) => {
      notify();
      receive(event.data);
    };
    source.addEventListener("problem", (event) => notify(event.data));
    source.onerror = () => {
      close();
      notify("Live updates have stopped. Trying again…");
      retry = setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", connect);
  connect();
  return () => {
    document.removeEventListener("visibilitychange", connect);
    close();
  };
}
