// Draws with Plotly, which reads a little HTML in its labels: every text goes through `literal`.

const COLOURS = ["#2a62c9", "#d9730d", "#12876f", "#a349a4", "#c23b4b", "#6b7280", "#8a6d1d", "#0e8fb3"];
const colour = (index) => COLOURS[index % COLOURS.length];
const literal = (text) => String(text).replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);
let undrawn = [];
let plotlyLoaded;

/** It is large, so it is loaded only once a page with charts is shown. The one-file page has it already. */
function loadPlotly() {
  plotlyLoaded ??= window.Plotly ?? new Promise((onload) => document.head.append(withProperties(el("script"), { src: "plotly.js", onload })));
  return plotlyLoaded;
}

function bars(points, value, interval, shade) {
  const reach = (side) => points.map((point) => (point[interval] ? Math.abs(point[interval][side] - point[value]) : null));
  return { array: reach(1), arrayminus: reach(0), color: shade, thickness: 1.5, width: 0 };
}

/** A point has x and y, their intervals xs and ys, the lines `about` it, and `to`: the filter for its episodes. */
function series(index, all, more = {}) {
  const points = all.filter((point) => point.x != null && point.y != null);
  const shade = colour(index) + (more.faint ? "55" : "");
  return {
    type: "scatter",
    mode: "markers",
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    error_x: bars(points, "x", "xs", shade),
    error_y: bars(points, "y", "ys", shade),
    marker: { color: colour(index), size: 9 },
    line: { color: colour(index), width: 1.5 },
    hovertext: points.map((point) => point.about.map(literal).join("<br>")),
    hoverinfo: "text",
    customdata: points.map((point) => address("episodes", point.to)),
    cliponaxis: false,
    ...more,
  };
}

const axis = (title, more = {}) => ({
  title: { text: literal(title), standoff: 8, font: { size: 12 } },
  automargin: true,
  gridcolor: "#eef0f4",
  zerolinecolor: "#9aa3b2",
  ...more,
});

/** An axis of names, top down, at the positions 0, 1, 2... */
const namesAxis = (names) =>
  axis("", {
    tickvals: names.map((_, at) => at),
    ticktext: names.map((name) => `${literal(name)}  `),
    range: [names.length - 0.5, -0.5],
    zeroline: false,
    showgrid: false,
    fixedrange: true,
  });

/** Keeps several conditions' points at one position apart. */
const dodge = (at, count, width = 0.5) => (count > 1 ? (at / (count - 1) - 0.5) * Math.min(width, 0.16 * count) : 0);

function chart(traces, layout, otherwise = "Nothing is known here.") {
  if (!traces.some((trace) => trace.x.length)) return el("p.empty", otherwise);
  const box = el("div.chart");
  box.style.height = `${layout.height ?? 270}px`;
  const common = {
    margin: { l: 10, r: 14, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#4b5565" },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { align: "left" },
  };
  undrawn.push(async () => {
    if (!box.isConnected) return;
    await Plotly.newPlot(box, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
    box.on("plotly_click", (event) => (location.hash = event.points[0].customdata));
  });
  return box;
}

/** After the page is shown, and one at a time, so that its numbers never wait for its pictures. */
async function drawCharts() {
  const mine = undrawn;
  undrawn = [];
  for (const draw of mine) {
    await loadPlotly();
    await new Promise((resolve) => setTimeout(resolve));
    await draw();
  }
}
