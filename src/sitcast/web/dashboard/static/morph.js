// Makes an element like a newer copy of itself, touching only what differs.
// So an update keeps the focus, the scroll position, a selection, a chart's zoom and whatever is half typed.
"use strict";

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if ("kept" in old.dataset && "kept" in fresh.dataset) return;
  const isChart = old.matches(".chart");
  const kept = isChart ? "class" : old.matches("details") ? "open" : "checked";
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === kept || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (isChart) return;

  const kind = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const wanted = new Set([...fresh.childNodes].map(kind));
  for (const child of [...old.childNodes]) if (!wanted.has(kind(child))) discard(child);
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    // An element with an id is never moved or replaced: what stands before it gives way.
    const match = child.id ? [...old.children].find((each) => kind(each) === kind(child)) : next;
    while (match && next && next !== match) next = discard(next);
    if (next && kind(next) === kind(child)) {
      morph(next, child);
      next = next.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) next = discard(next);
}

// Returns the node that followed.
function discard(node) {
  const following = node.nextSibling;
  for (const chart of [node, ...(node.querySelectorAll?.(".chart") ?? [])]) if (chart.drawn) Plotly.purge(chart);
  node.remove();
  return following;
}
