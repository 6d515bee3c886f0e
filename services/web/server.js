// Calls the API with the token or a key, and asks the user for one when the server refuses.

import { $, load, store } from "./page.js";

// Fires "refused" at a 401, when the views must take the server's data off the screen, and "granted" at the
// next response that isn't a 401. Signing out is a refusal too. Fires "key" when a key is entered, "silent" when
// the server hangs, and "answered" at any response.
export const access = new EventTarget();
export let isRefused = false;

// A search may rightly take long. So after this time, it is the health check that tells if the server hangs.
const PATIENCE_MS = 2500;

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
  access.dispatchEvent(new Event("key"));
}

export const hasKey = () => Boolean(key);

export function signOut() {
  key = null;
  keyPrompt ??= askForKey("You are signed out. Any table that you have opened stays in this tab until you close it.");
  setRefused(true);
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

function askForKey(cause) {
  $("key-cause").textContent = cause;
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

let healthCheck = null;

function checkHealth() {
  healthCheck ??= fetch("healthz", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) })
    .then(() => "answered", () => "silent")
    .then((event) => {
      healthCheck = null;
      access.dispatchEvent(new Event(event));
    });
}

async function send(path, request, timeout) {
  const watch = setInterval(checkHealth, PATIENCE_MS);
  const signals = [request.signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean);
  try {
    const response = await fetch(`v1/${path}`, { ...request, signal: AbortSignal.any(signals) });
    access.dispatchEvent(new Event("answered"));
    return response;
  } catch {
    throw new Error("The server can't be reached.");
  } finally {
    clearInterval(watch);
  }
}

// Aborting the `signal` ends the request, and with it the server's search. `timeout` is in milliseconds.
export async function call(path, body, { signal, timeout, method = body ? "POST" : "GET" } = {}) {
  for (;;) {
    await keyPrompt;
    const sent = key;
    const headers = { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
    // With no-store, the browser's cache on disk gets no job's results.
    const request = { method, headers, body: body && JSON.stringify(body), cache: "no-store", signal };
    const response = await send(path, request, timeout);
    if (sent !== key) continue; // The user has signed out, or entered another key, meanwhile.
    if (response.status === 401) {
      keyPrompt ??= askForKey(key ? "That token or key is unknown or revoked." : "This server needs its token or a key.");
      setRefused(true);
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
