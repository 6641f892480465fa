// Draws each .chart from its data-figure, in the colours of the page's theme.
"use strict";

const chartAxis = {
  gridcolor: "--grid", linecolor: "--line", zeroline: false, automargin: true,
  tickfont: { color: "--muted" }, title: { font: { color: "--muted", size: 12 }, standoff: 8 },
};
const chartTheme = {
  paper_bgcolor: "transparent", plot_bgcolor: "transparent",
  font: { family: "--font", size: 12, color: "--text" },
  margin: { l: 8, r: 8, t: 8, b: 8 },
  xaxis: { ...chartAxis, showgrid: false, showline: true },
  yaxis: chartAxis,
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", font: { color: "--muted" } },
  hovermode: "x unified",
  hoverlabel: { bgcolor: "--card", bordercolor: "--line", font: { color: "--text" }, namelength: 60 },
};

function inThemeColours(json) {
  const style = getComputedStyle(document.documentElement);
  const isColour = (key, value) => typeof value === "string" && /^--[a-z0-9-]+$/.test(value) && key !== "name";
  return JSON.parse(json, (key, value) => (isColour(key, value) && style.getPropertyValue(value).trim()) || value);
}

function drawCharts(root = document) {
  const template = { layout: inThemeColours(JSON.stringify(chartTheme)) };
  const options = { responsive: true, displayModeBar: false, showTips: false };
  return Promise.all([...root.querySelectorAll(".chart[data-figure]")].map((chart) => {
    const { data, layout } = inThemeColours(chart.dataset.figure);
    return Plotly.react(chart, data, { uirevision: "kept", ...layout, template }, options);
  }));
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawCharts());
drawCharts();
