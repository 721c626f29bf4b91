// Behaviour that every console page shares. The Content-Security-Policy allows no inline script,
// so pages ask for it with data attributes.
"use strict";

(() => {
  const { csrfToken, organization, user, reloadAs } = document.body.dataset;

  function on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });
  }

  // Messages

  function toast(text, tone = "green") {
    const notice = document.getElementById("toast").content.firstElementChild.cloneNode(true);
    notice.classList.add(tone);
    notice.querySelector("p").textContent = text;
    document.querySelector(".toasts").replaceChildren(notice);
    if (tone !== "red") setTimeout(() => notice.remove(), 5000);
    return notice;
  }

  on("click", "[data-dismiss]", (button) => button.closest(".notice").remove());
  document.addEventListener("toast", ({ detail }) => toast(detail.text, detail.tone));

  // Requests

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    // Signing in again in another tab replaces the token that came with this page.
    const newest = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    detail.formData.delete("csrfmiddlewaretoken");
    detail.headers["X-CSRFToken"] = newest ?? csrfToken;
    detail.headers["X-User"] = user;
    if (organization) detail.headers["X-Organization"] = organization;
  });

  document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    const isRefusal = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    // Django itself refuses a request whose cookies are gone.
    if (xhr.status === 401 || (xhr.status === 403 && !isRefusal)) {
      const words = document.getElementById("signed-out").content.cloneNode(true);
      toast("", "red").querySelector("p").append(words);
    } else {
      toast(isRefusal ? xhr.responseText : `That failed (${xhr.status}). Try again.`, "red");
    }
  });

  // Leaving a field can send a request. If its reply replaced the button that is being pressed,
  // the click would be lost, so replies wait for the release.
  let released = Promise.resolve();
  on("pointerdown", "a, button, label, summary", () => {
    released = new Promise((resolve) => {
      document.addEventListener("click", () => setTimeout(resolve), { once: true, capture: true });
      setTimeout(resolve, 1000);
    });
  });
  document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
    const handleReply = xhr.onload;
    // A request that is aborted while its reply waits goes back to UNSENT, and tells nobody.
    xhr.onload = () => released.then(() => (xhr.readyState ? handleReply() : xhr.onabort()));
  });

  document.addEventListener("htmx:sendError", () => toast("The server is not answering.", "red"));

  // Lets the server refuse a form if another tab has switched organization since.
  document.addEventListener("formdata", ({ target, formData }) => {
    if (organization && target.method === "post") formData.set("_organization", organization);
  }, true);

  // A double click must not do anything twice, or end on a complaint that it is already done.
  on("submit", "form[method=post]", (form, event) => {
    const { dataset } = event.submitter ?? form;
    if (event.timeStamp - dataset.sentAt < 3000) event.preventDefault();
    else dataset.sentAt = event.timeStamp;
  });

  // Back and Reload must not send the POST that this page answers a second time.
  if (reloadAs) history.replaceState(null, "", reloadAs);

  // Confirmation: data-confirm on a submit button, or hx-confirm.

  function confirmThen(question, button, proceed) {
    const dialog = document.getElementById("confirm");
    const yes = dialog.querySelector("[value=yes]");
    dialog.querySelector("p").textContent = question;
    yes.textContent = button.textContent.trim() || "Continue";
    yes.classList.toggle("danger", button.classList.contains("danger"));
    dialog.returnValue = "";
    dialog.onclose = () => dialog.returnValue === "yes" && proceed();
    dialog.showModal();
  }

  on("click", "button[data-confirm]", (button, event) => {
    event.preventDefault();
    confirmThen(button.dataset.confirm, button, () => button.form.requestSubmit(button));
  });

  document.addEventListener("htmx:confirm", (event) => {
    const { question, elt, issueRequest } = event.detail;
    if (!question) return;
    event.preventDefault();
    confirmThen(question, elt.querySelector("button") ?? elt, () => issueRequest(true));
  });

  // Copying

  on("click", "[data-copy]", async (button) => {
    const source = button.closest(".code").querySelector("pre");
    try {
      await navigator.clipboard.writeText(source.textContent);
      toast("Copied.");
    } catch {
      // Browsers offer the clipboard only over HTTPS and on loopback.
      getSelection().selectAllChildren(source);
      toast("Selected. Press Ctrl+C or ⌘C to copy.", "blue");
    }
  });

  // Tabs within a page: each role=tab shows the panel that its aria-controls names.

  function selectTab(chosen) {
    for (const tab of chosen.parentElement.querySelectorAll("[role=tab]")) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  }

  // A browser cannot point at a mistake in a field that is out of sight, and would say nothing.
  document.addEventListener("invalid", ({ target }) => {
    const panel = target.closest("[role=tabpanel][hidden]");
    if (panel) selectTab(document.querySelector(`[aria-controls="${panel.id}"]`));
    target.closest("details")?.setAttribute("open", "");
  }, true);

  on("click", "[role=tab]", selectTab);
  on("keydown", "[role=tab]", (tab, { key }) => {
    const next = { ArrowLeft: tab.previousElementSibling, ArrowRight: tab.nextElementSibling }[key];
    next?.focus();
    next?.click();
  });

  // Emptying a search box brings the whole list back.
  on("input", "[role=search] [type=search]", (box) => box.value || box.form.requestSubmit());

  // Ticking: data-tick-all names the form whose boxes it sets.

  const boxesOf = (form) => [...form.elements].filter((each) => each.matches("[type=checkbox]:enabled"));

  on("change", "[data-tick-all]", ({ checked, dataset }) => {
    for (const box of boxesOf(document.getElementById(dataset.tickAll))) box.checked = checked;
  });

  on("change", "[type=checkbox][form]", ({ form }) => {
    const all = document.querySelector(`[data-tick-all="${form.id}"]`);
    if (!all) return;
    all.checked = boxesOf(form).every((box) => box.checked);
    all.indeterminate = !all.checked && boxesOf(form).some((box) => box.checked);
  });

  // Menus, theme and keys

  function closeMenus(except) {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
  }

  document.addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));

  on("change", "[name=theme]", ({ value }) => {
    document.documentElement.dataset.theme = value;
    document.cookie = `theme=${value}; path=/; max-age=31536000; samesite=lax`;
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const search = document.querySelector("main [type=search]");
    if (key === "Escape") {
      target.closest(".menu")?.querySelector("summary").focus();
      closeMenus();
    } else if (key === "/" && search && !target.matches("input, textarea, select")) {
      event.preventDefault();
      search.focus();
    } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
      target.form?.requestSubmit();
    }
  });
})();
