// Gives each chart a copy for paper. Printing does not wait for a chart to be redrawn, so the copy is made beforehand.
"use strict";

const PAPER_WIDTH = 690; // pixels; A4 between the margins that page.css sets

function drawForPaper() {
  const charts = [...document.querySelectorAll(".chart[data-figure]")];
  document.head.style.colorScheme = "light";
  const coloured = themeColours();
  const template = { layout: coloured(chartTheme) };
  const figures = charts.map((chart) => coloured(JSON.parse(chart.dataset.figure)));
  document.head.style.colorScheme = "";
  template.layout.font = { ...template.layout.font, size: 11, family: getComputedStyle(document.body).fontFamily };
  charts.forEach((chart, index) => {
    const { data, layout } = figures[index];
    if (layout.xaxis?.rangeselector) showEverything(layout, data);
    const copy = Object.assign(document.createElement("div"), { className: "paper-chart" });
    chart.after(copy);
    const shown = data.filter((trace) => trace.visible !== "legendonly");
    Plotly.newPlot(copy, shown, { ...layout, template, width: PAPER_WIDTH }, { staticPlot: true });
  });
}

// Paper has no buttons to choose a range with.
function showEverything(layout, data) {
  delete layout.xaxis.rangeselector;
  layout.xaxis.range[0] = data.map((trace) => trace.x[0]).filter(Boolean).sort()[0];
  layout.margin.b = 22;
}

drawForPaper();
