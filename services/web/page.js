// What both views use. Users' text reaches the page only as text nodes.

export const $ = (id) => document.getElementById(id);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function showError(error) {
  $("error").textContent = error?.message ?? "";
  $("error").hidden = !error;
}

// Wraps an event's handler, so that what goes wrong is shown.
export const guarded = (action) => async (event) => {
  try {
    await action(event);
  } catch (error) {
    showError(error);
  }
};

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let keyWanted = null;

function askForKey(hadOne) {
  $("key-cause").textContent = hadOne ? "That key is unknown or revoked." : "This server needs an API key.";
  keyWanted ??= new Promise((resolve) => {
    $("key-form").hidden = false;
    $("key").focus();
    $("key-form").onsubmit = (event) => {
      event.preventDefault();
      // It lasts as long as the tab. A header can hold only ASCII.
      sessionStorage.setItem("key", $("key").value.replace(/[^!-~]/g, ""));
      $("key").value = "";
      $("key-form").hidden = true;
      keyWanted = null;
      resolve();
    };
  });
  return keyWanted;
}

export async function call(path, body, method = body ? "POST" : "GET") {
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(`v1/${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
      throw new Error("The server can't be reached.");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
      throw new Error(detail);
    }
    await askForKey(key);
  }
}

export const ask = async (path, body) => (await call(path, body)).json();
