// Draws each .chart from its data-figure, in the colours of the page's theme.
"use strict";

const chartAxis = {
  gridcolor: "--grid", linecolor: "--line", zeroline: false, automargin: true,
  tickfont: { color: "--muted" }, title: { font: { color: "--muted", size: 12 }, standoff: 8 },
};
const chartTheme = {
  paper_bgcolor: "transparent", plot_bgcolor: "transparent",
  font: { size: 12, color: "--text" },
  margin: { l: 8, r: 8, t: 8, b: 8 },
  xaxis: { ...chartAxis, showgrid: false, showline: true, spikecolor: "--faint", spikethickness: 1, spikedash: "solid" },
  yaxis: chartAxis,
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", font: { color: "--muted" } },
  hovermode: "x unified",
  hoverlabel: { bgcolor: "--card", bordercolor: "--line", font: { color: "--text" }, namelength: 60 },
};
// What a log wrote is never taken for a colour's name.
const chartContent = new Set(["x", "y", "z", "text", "ticktext", "name", "customdata"]);

function themeColours() {
  const known = new Map();
  const named = (name) => {
    if (!known.has(name)) {
      document.head.style.color = `var(${name})`; // only an element resolves light-dark()
      known.set(name, getComputedStyle(document.head).color);
    }
    return known.get(name);
  };
  const coloured = (value) => {
    if (typeof value === "string") return value.startsWith("--") ? named(value) : value;
    if (Array.isArray(value)) return value.map(coloured);
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, chartContent.has(key) ? part : coloured(part)]));
  };
  return coloured;
}

async function drawCharts() {
  const coloured = themeColours();
  const template = { layout: coloured(chartTheme) };
  template.layout.font.family = getComputedStyle(document.body).fontFamily;
  const options = { responsive: true, displayModeBar: false, showTips: false };
  for (const chart of document.querySelectorAll(".chart[data-figure]")) {
    const wanted = template.layout.font.color + chart.dataset.figure;
    if (chart.drawn === wanted || !chart.isConnected) continue;
    chart.drawn = wanted;
    const { data, layout } = coloured(JSON.parse(chart.dataset.figure));
    if (chart.clientWidth < 500) fitToPhone(data, layout, coloured("--card"));
    // Plotly keeps a user's zoom only while the range that it is given stays the same.
    const zoomed = chart.opened && chart.opened !== String(chart.layout.xaxis?.range);
    if (!zoomed) chart.given = layout.xaxis?.range;
    if (chart.given) layout.xaxis.range = [...chart.given];
    await Plotly.react(chart, data, { uirevision: "kept", ...layout, template }, options);
    if (!zoomed) chart.opened = String(chart.layout.xaxis?.range);
    chart.dispatchEvent(new Event("drawn", { bubbles: true }));
  }
}

function fitToPhone(data, layout, card) {
  if (layout.xaxis?.type !== "date") return;
  Object.assign(layout, { dragmode: false, legend: { font: { size: 10 }, itemwidth: 30 } }); // a finger scrolls the page
  layout.xaxis.nticks = 3;
  layout.margin = { ...layout.margin, r: 8 };
  for (const name of layout.annotations ?? []) Object.assign(name, { x: 0, bgcolor: card });
  for (const trace of data) {
    if (trace.type === "heatmap") trace.showscale = false;
    if (["Risk", "Alerts", "Warning"].includes(trace.name)) trace.showlegend = false;
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
drawCharts();
