// What this browser remembers. It runs before the first paint, so that a chosen theme never flashes.
"use strict";

function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`sitcast-${key}`, value);
    return localStorage.getItem(`sitcast-${key}`);
  } catch {
    return null; // storage is switched off
  }
}

document.documentElement.dataset.theme = remembered("theme") ?? "";
