// Says who is signed in, signs them out, and says when the server hangs.

import { $, element } from "./page.js";
import { access, ask, hasKey, signOut } from "./server.js";

const silence = element("p", { id: "silence", className: "card trouble", role: "alert", hidden: true });
silence.textContent = "The server isn't answering. What you see may be out of date. The page goes on when it answers.";
$("error").before(silence);

function hide() {
  $("account").replaceChildren();
  $("account").hidden = true;
}

async function showAccount() {
  const { owner, signed_in_with } = await ask("account").catch(() => ({}));
  if (!owner) return setTimeout(showAccount, 5000);
  const who = signed_in_with === "key" ? ["Signed in as ", element("b", {}, owner)] : ["Signed in with the server's token"];
  $("account").replaceChildren(element("span", {}, ...who), element("button", { onclick: signOut }, "Sign out"));
  $("account").hidden = false;
}

access.addEventListener("refused", hide);
access.addEventListener("key", showAccount);
access.addEventListener("silent", () => (silence.hidden = false));
access.addEventListener("answered", () => (silence.hidden = true));
if (hasKey()) showAccount();
