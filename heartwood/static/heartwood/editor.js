// Keeps what is typed in the note editor. htmx saves it, so a refusal leaves the page as it is.
"use strict";

(() => {
  const editor = () => document.getElementById("editor");
  let isUnsaved = false;

  document.addEventListener("input", ({ target }) => {
    isUnsaved ||= target.form === editor();
  });

  window.addEventListener("beforeunload", (event) => {
    if (isUnsaved) event.preventDefault();
  });

  // What was typed during a save would be lost, and a second click would make a second note.
  document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
    if (target !== editor()) return;
    target.inert = true;
    xhr.addEventListener("readystatechange", () => {
      if (xhr.getResponseHeader("HX-Redirect")) isUnsaved = false;
      else if (xhr.readyState === xhr.DONE) target.inert = false;
    });
  });

  // Back may bring the page out of the browser's cache just as it was left.
  window.addEventListener("pageshow", () => (editor().inert = false));
})();
