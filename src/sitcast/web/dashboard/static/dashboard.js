// Moves between views without loading the charts' library again, and keeps the open view fresh.
"use strict";

const REFRESH_MS = 5000, PENDING_MS = 1000, RETRY_MS = 3000, PATIENCE_MS = 60000;
const SHORTCUTS = { s: "Sites", n: "Now", y: "Why", w: "Warnings", a: "Attackers", m: "Tuning", t: "Trust" };
const byId = (id) => document.getElementById(id);
const address = () => location.pathname + location.search;
let timer, underWay, lastKey, shown = address(), updated = new Date();

// `how` is "refresh", "go" (a new entry in the history) or "back". With `stay`, the page keeps its scroll position.
async function load(url, how, { stay = false } = {}) {
  clearTimeout(timer);
  underWay?.abort();
  const request = (underWay = new AbortController()), started = performance.now();
  document.body.classList.toggle("loading", how !== "refresh");
  let wait = RETRY_MS;
  try {
    const response = await fetch(url, { signal: AbortSignal.any([request.signal, AbortSignal.timeout(PATIENCE_MS)]) });
    if (new URL(response.url).pathname === "/sign-in") return signInAgain(url);
    const fresh = await pageOf(response), reached = response.url + new URL(url, location).hash;
    if (how === "go" && reached !== location.href) {
      history.replaceState({ scrollY }, "");
      history.pushState(null, "", reached);
    }
    if (how === "refresh") update(fresh);
    else replace(fresh, stay, how === "back" ? history.state?.scrollY ?? 0 : stay ? scrollY : 0);
    document.title = fresh.title;
    settle();
    await drawCharts();
    [byId("connection").hidden, updated] = [true, new Date()];
    // A slow view is asked for less often, so that open tabs cannot crowd out the service.
    wait = Math.max(pause(), 5 * (performance.now() - started));
  } catch (error) {
    if (request.signal.aborted) return;
    complain(`${inWords(error)} This view is ${age()} old. Trying again…`);
  }
  if (underWay !== request) return;
  document.body.classList.remove("loading");
  timer = setTimeout(refresh, wait);
}

async function pageOf(response) {
  const text = await response.text(), fresh = new DOMParser().parseFromString(text, "text/html");
  if (fresh.getElementById("page")) return fresh;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Error(isJson ? JSON.parse(text).detail : `the service answered with status ${response.status}`);
}

function inWords(error) {
  return error instanceof TypeError || error.name === "TimeoutError" ? "Connection lost." : `Something went wrong: ${error.message}.`;
}

// Rows change places, so the focus follows its link's address and not its position.
function update(fresh) {
  const link = document.activeElement.closest("a[href]"), wanted = link?.getAttribute("href"), card = link?.parentElement.closest("[id]").id;
  morph(byId("page"), fresh.getElementById("page"));
  if (!link || (link === document.activeElement && link.getAttribute("href") === wanted)) return;
  const links = [...(byId(card) ?? byId("main")).querySelectorAll("a[href]")];
  (links.find((each) => each.getAttribute("href") === wanted) ?? byId("main")).focus({ preventScroll: true });
}

function replace(fresh, stay, scrollTop) {
  const page = fresh.getElementById("page"), focused = document.activeElement;
  byId("page").before(page);
  discard(page.nextSibling);
  const again = stay && [...page.querySelectorAll("[data-stay], [data-stay] button")].find((each) => each.textContent === focused.textContent);
  (again || byId("main")).focus({ preventScroll: true });
  scrollTo(0, scrollTop);
  if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
  byId("said").textContent = fresh.title;
  restoreDraft();
}

// The address names its site, so that the view stays that site's when another is added.
function settle() {
  const url = new URL(location), { site } = byId("page").dataset;
  if (site && !url.searchParams.has("site") && !url.pathname.startsWith("/warnings/")) {
    url.searchParams.set("site", site);
    history.replaceState(history.state, "", url);
  }
  shown = address();
  for (const radio of document.getElementsByName("tool")) if (radio.value === remembered("tool")) radio.checked = true;
  const name = document.querySelector("form[method=post] [name=name]");
  if (name && !name.value && name !== document.activeElement) name.value = remembered("name") ?? "";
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
  location.assign(form);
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
    const [start, end] = [0, 1].map((side) => change[`xaxis.range[${side}]`].slice(0, 16).replace(" ", "T"));
    if (start >= chart.dataset.end || start === end) return; // the forecast has no alerts to list, so only the chart zooms
    const url = new URL(chart.dataset.zoom, location);
    url.searchParams.set("start", start);
    url.searchParams.set("end", end);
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

document.addEventListener("change", ({ target }) => target.name === "tool" && remembered("tool", target.value));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    menu?.firstElementChild.focus();
    menu?.removeAttribute("open");
  }
  if (event.target.matches("input, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector("#search [name=q]").focus();
  }
  const name = lastKey === "g" && SHORTCUTS[event.key];
  if (name) [...document.querySelectorAll(".bar nav a")].find((link) => link.textContent.startsWith(name))?.click();
  lastKey = event.key;
});

document.addEventListener("drawn", ({ target }) => connect(target));
addEventListener("popstate", () => address() !== shown && load(address(), "back"));
for (const chart of document.querySelectorAll(".chart")) if (chart.on) connect(chart);
history.scrollRestoration = "manual"; // the browser would scroll before the earlier view is back
settle();
restoreDraft();
timer = setTimeout(refresh, pause());
