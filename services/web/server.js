// Calls the API with the token or a key, and asks the user for one when the server refuses.

import { $, load, store } from "./page.js";

// Fires "refused" at a 401, when the views must take the server's data off the screen, and "granted" at the
// next response that isn't a 401.
export const access = new EventTarget();
export let isRefused = false;

let key = load("key");
let keyPrompt = null;
let resume = () => {};

function useKey(text) {
  // The whole link that `serve` prints will do too. A header can hold only ASCII.
  key = text.replace(/^.*#token=/, "").replace(/[^!-~]/g, "");
  store("key", key);
  $("key").value = "";
  $("key-form").hidden = true;
  keyPrompt = null;
  resume();
}

export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  useKey(location.hash);
  history.replaceState(null, "", location.pathname + location.search);
}

$("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey($("key").value);
};

function askForKey() {
  $("key-cause").textContent = key ? "That token or key is unknown or revoked." : "This server needs its token or a key.";
  $("key-form").hidden = false;
  $("key").focus();
  store("key", null);
  return new Promise((resolve) => (resume = resolve));
}

function setRefused(value) {
  if (isRefused === value) return;
  isRefused = value;
  access.dispatchEvent(new Event(value ? "refused" : "granted"));
}

// Aborting the `signal` ends the request, and with it the server's search.
export async function call(path, body, { signal } = {}) {
  for (;;) {
    await keyPrompt;
    const sent = key;
    const headers = { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
    // With no-store, the browser's cache on disk gets no job's results.
    const request = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), cache: "no-store", signal };
    const response = await fetch(`v1/${path}`, request).catch(() => {
      throw new Error("The server can't be reached.");
    });
    if (response.status === 401) {
      if (sent !== key) continue; // Another key was entered meanwhile.
      setRefused(true);
      keyPrompt ??= askForKey();
    } else if (keyPrompt) {
      continue; // This answer was overtaken by a refusal, so it must not reach the screen.
    } else {
      setRefused(false);
      if (response.ok) return response;
      const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
      throw Object.assign(new Error(detail), { status: response.status });
    }
  }
}

export const ask = async (path, body, options) => (await call(path, body, options)).json();
