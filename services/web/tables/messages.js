// Wording that the views for filling and for reshaping share.

export const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?!…]$/, "$&.");

// It rounds down, and never claims certainty.
export function chance(confidence) {
  const percent = Math.min(Math.floor(100 * confidence), 99);
  return `The chance that every row is right is ${percent ? `about ${percent}%` : "under 1%"}.`;
}
