// Moves between views without loading the charts' library again, and keeps the open view fresh.
"use strict";

const REFRESH_MS = 5000, PENDING_MS = 1000, RETRY_MS = 3000, PATIENCE_MS = 60000;
const SHORTCUTS = { s: "Sites", n: "Now", y: "Why", w: "Warnings", t: "Trust" };
const byId = (id) => document.getElementById(id);
const address = () => location.pathname + location.search;
let timer, underWay, lastKey, shown = address(), updated = new Date();

// `how` is "refresh", "go" (a new entry in the history) or "back".
async function load(url, how, { body, stay = false } = {}) {
  clearTimeout(timer);
  underWay?.abort();
  const request = (underWay = new AbortController()), started = performance.now();
  document.body.classList.toggle("loading", how !== "refresh");
  let wait = RETRY_MS;
  try {
    const signal = AbortSignal.any([request.signal, AbortSignal.timeout(PATIENCE_MS)]);
    const response = await fetch(url, { signal, body, method: body ? "POST" : "GET" });
    if (new URL(response.url).pathname === "/sign-in") return signInAgain(how === "refresh" || body ? address() : url);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.getElementById("page")) throw new Error(`the service answered with status ${response.status}`);
    if (body && !response.ok) throw new Error(fresh.getElementById("problem").textContent);
    if (body) document.querySelector("textarea").value = "";
    const reached = response.url + new URL(url, location).hash;
    if (how === "go" && !body && reached !== location.href) history.pushState(null, "", reached);
    await show(fresh, how === "refresh" || Boolean(body), stay || how === "back");
    [byId("connection").hidden, updated] = [true, new Date()];
    // A slow view is asked for less often, so that open tabs cannot crowd out the service.
    wait = Math.max(pause(), 5 * (performance.now() - started));
  } catch (error) {
    if (request.signal.aborted) return;
    const lost = error instanceof TypeError || error.name === "TimeoutError";
    const what = lost ? "Connection lost." : `Something went wrong: ${error.message}.`;
    complain(`${what} ${body ? "Your note was not saved. " : ""}This view is ${age()} old. Trying again…`);
  }
  if (underWay !== request) return;
  document.body.classList.remove("loading");
  timer = setTimeout(refresh, wait);
}

async function show(fresh, sameView, stay) {
  const page = fresh.getElementById("page");
  if (sameView) {
    morph(byId("page"), page);
  } else {
    const [focused, scrolled] = [document.activeElement, scrollY];
    byId("page").before(page);
    discard(page.nextSibling);
    const again = stay && [...page.querySelectorAll("[data-stay], [data-stay] button")].find((each) => each.textContent === focused.textContent);
    (again || byId("main")).focus({ preventScroll: true });
    scrollTo(0, stay ? scrolled : 0);
    if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
    byId("said").textContent = fresh.title;
  }
  [document.title, shown] = [fresh.title, address()];
  recall();
  await drawCharts();
}

function refresh() {
  if (document.hidden || document.querySelector(".dragcover")) timer = setTimeout(refresh, PENDING_MS);
  else load(address(), "refresh");
}

function pause() {
  return document.querySelector("[data-pending]") ? PENDING_MS : REFRESH_MS;
}

function age() {
  const seconds = Math.round((new Date() - updated) / 1000);
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

function complain(text) {
  byId("connection").textContent = text;
  byId("connection").hidden = false;
}

function signInAgain(next) {
  const form = `/sign-in?${new URLSearchParams({ next: new URL(next, location).href.slice(location.origin.length) })}`;
  if (!document.querySelector("textarea")?.value) return location.assign(form);
  complain("You are signed out, and this view no longer updates. Copy your note, then reload the page.");
  document.body.classList.remove("loading");
}

function recall() {
  for (const radio of document.getElementsByName("tool")) if (radio.value === remembered("tool")) radio.checked = true;
  const name = document.querySelector("#acknowledge-form input");
  if (name && !name.value && name !== document.activeElement) name.value = remembered("name") ?? "";
}

async function copy(button) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  // The clipboard's own interface is missing on plain HTTP beyond loopback.
  const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
  button.textContent = byId("said").textContent = copied || document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remembered("theme", (root.dataset.theme = dark ? "light" : "dark"));
  drawCharts();
}

// A chart leads to the warning or host that is clicked, and one with data-zoom makes its zoom the view's time.
function connect(chart) {
  if (chart.connected) return;
  chart.connected = true;
  chart.on("plotly_click", ({ points }) => {
    const link = points.find((each) => each.customdata)?.customdata ?? JSON.parse(chart.dataset.figure).links?.[points[0].y];
    if (link) load(link, "go");
  });
  if (!chart.dataset.zoom) return;
  chart.on("plotly_doubleclick", () => setTimeout(load, 0, chart.dataset.unzoom, "go", { stay: true }));
  chart.on("plotly_relayout", (change) => {
    if (!change["xaxis.range[0]"] || !change["xaxis.range[1]"]) return;
    const url = new URL(chart.dataset.zoom, location);
    url.searchParams.set("start", change["xaxis.range[0]"].slice(0, 16).replace(" ", "T"));
    url.searchParams.set("end", change["xaxis.range[1]"].slice(0, 16).replace(" ", "T"));
    load(url.href, "go", { stay: true });
  });
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  const target = event.target.closest("a[href], button");
  if (target?.matches("[data-copy]")) copy(target);
  else if (target?.id === "theme") switchTheme();
  else if (target?.matches('a[href^="/"]:not([download])') && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    load(target.href, "go", { stay: "stay" in target.dataset });
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target, fields = new URLSearchParams(new FormData(form));
  if ("plain" in form.dataset) return;
  event.preventDefault();
  if (form.method === "post") {
    remembered("name", fields.get("name"));
    load(form.action, "go", { body: fields });
  } else {
    load(`${form.action}?${fields}`, "go", { stay: "stay" in form.dataset });
  }
});

document.addEventListener("change", ({ target }) => target.name === "tool" && remembered("tool", target.value));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    menu?.firstElementChild.focus();
    menu?.removeAttribute("open");
  }
  if (event.target.matches("input, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  const name = lastKey === "g" && SHORTCUTS[event.key];
  if (name) [...document.querySelectorAll(".bar nav a")].find((link) => link.textContent.startsWith(name))?.click();
  lastKey = event.key;
});

document.addEventListener("drawn", ({ target }) => connect(target));
addEventListener("popstate", () => address() !== shown && load(address(), "back"));
for (const chart of document.querySelectorAll(".chart")) if (chart.on) connect(chart);
recall();
timer = setTimeout(refresh, pause());
