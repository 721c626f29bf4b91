// The exact reply is an audited read, so it is not fetched again by itself. Once it is out of
// date, it goes.
"use strict";

(() => {
  const forget = () => document.getElementById("exact-reply")?.replaceChildren();
  document.getElementById("preview-arguments")?.addEventListener("input", forget);
  document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "pinned" && forget());
})();
