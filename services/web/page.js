// Helpers for both views. Users' text reaches the page only as text nodes.

export const $ = (id) => document.getElementById(id);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// Replaces a place's children unless they would look the same, so that a control isn't lost under the user's hand.
export function replace(place, ...children) {
  const looks = (parts) => parts.map((part) => part.outerHTML).join("");
  if (looks(children) !== looks([...place.children])) place.replaceChildren(...children);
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

// These two use the tab's sessionStorage, which outlasts a reload but not the tab, and which no other tab reads.
// Returns false if the browser has no room for the value, or allows no storage. Null removes it.
export function store(name, value) {
  try {
    sessionStorage.removeItem(name); // An older value must not stay in place of one that doesn't fit.
    if (value != null) sessionStorage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function load(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null;
  }
}
