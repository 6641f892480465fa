// Sends forms without leaving the page. What was typed is kept until the service has it.
"use strict";

const draftKey = () => `draft ${location.pathname}`;

async function save(form, button) {
  if (form.saving) return;
  const fields = new URLSearchParams(new FormData(form, button)), key = draftKey(), from = address();
  const fault = form.querySelector(".form-fault");
  remembered("name", fields.get("name"));
  [form.saving, fault.hidden] = [true, true];
  try {
    const target = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const response = await fetch(target, { method: "POST", body: fields, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status === 401) return signInAgain(from);
    const fresh = await pageOf(response);
    if (!response.ok) return showFault(fault, fresh.getElementById("problem").textContent);
    sessionStorage.removeItem(key);
    if (form.elements.note) form.elements.note.value = "";
    if (from !== address()) return;
    const isSamePage = new URL(response.url).pathname === location.pathname;
    await load(isSamePage ? from : response.url, isSamePage ? "refresh" : "go");
    if (isSamePage && !button?.isConnected) (form.elements.note ?? byId("main")).focus({ preventScroll: true });
    byId("said").textContent = "Saved";
  } catch (error) {
    showFault(fault, inWords(error));
  } finally {
    form.saving = false;
  }
}

function showFault(fault, why) {
  [fault.textContent, fault.hidden] = [`Not saved. ${why}`, false];
}

// A note outlasts a visit to another page, a reload and signing in again.
function restoreDraft() {
  const note = document.querySelector("textarea[name=note]"), draft = sessionStorage.getItem(draftKey());
  if (note && draft) note.value = draft;
}

document.addEventListener("input", ({ target }) => target.name === "note" && sessionStorage.setItem(draftKey(), target.value));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("plain" in form.dataset) return;
  event.preventDefault();
  if (form.method === "post") save(form, event.submitter);
  else load(`${form.action}?${new URLSearchParams(new FormData(form))}`, "go", { stay: "stay" in form.dataset });
});
