// Says at once that an upload is too large. The server would refuse it only after it was sent.
"use strict";

document.querySelector("[data-most-bytes]").addEventListener("change", ({ target }) => {
  const { mostBytes, mostFiles } = target.dataset;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  let problem = "";
  if (target.files.length > mostFiles) problem = `Choose at most ${mostFiles} files, or zip them.`;
  if (bytes > mostBytes) problem = "This is too large. Leave out attachments, or use the import_notes command.";
  target.setCustomValidity(problem);
  target.reportValidity();
});
