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

/** A point has x and y, their intervals xs and ys, the lines `about` it (its condition first), and may have `to`: the filter for its episodes. */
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
    customdata: points.map((point) => (point.to ? address("episodes", point.to) : "")),
    name: literal(points[0]?.about[0] ?? ""),
    meta: { index, about: points.map((point) => point.about) },
    cliponaxis: false,
    ...more,
  };
}

const axis = (title, more = {}) => ({
  title: { text: literal(title), standoff: 8, font: { size: 12 } },
  automargin: true,
  fixedrange: true,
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
  });

/** A layout with a row for each name, tall enough to keep the conditions' points apart. */
const namedRows = (names, conditions, least = 150) => ({ yaxis: namesAxis(names), height: Math.max(least, names.length * (conditions * 16 + 12) + 60) });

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
    dragmode: false,
  };
  undrawn.push(async () => {
    if (!box.isConnected) return;
    await Plotly.newPlot(box, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
    box.on("plotly_click", ({ points: [point] }) => point.customdata && (location.hash = point.customdata));
  });
  const conditions = new Map(traces.filter((trace) => trace.x.length).map(({ meta }) => [meta.index, meta.about[0][0]]));
  const save = (format) => withProperties(el("button", `Save as ${format.toUpperCase()}`), { onclick: () => saveChart(box, traces, { ...common, ...layout }, format) });
  return el(
    "div.plot",
    box,
    conditions.size > 1 && note([...conditions].map(([index, label]) => el("span.legend", dot(index), label))),
    el("div.tools", folded("The points as a list", () => pointList(traces, conditions.size > 1)), save("svg"), save("png")),
  );
}

/** All that hovering and clicking give, for a keyboard and a screen reader, and for points that lie on each other. */
function pointList(traces, several) {
  const item = (trace) => (about, at) => {
    const text = about.slice(several ? 0 : 1).join(" · ");
    return el("li", trace.customdata[at] ? withProperties(el("a", text), { href: trace.customdata[at] }) : text);
  };
  return el("ul.points", traces.map((trace) => trace.meta.about.map(item(trace))));
}

/** A saved chart stands alone, so it gains its card's title and a legend. */
async function saveChart(box, traces, layout, format) {
  await loadPlotly();
  const title = box.closest(".card").querySelector("h2").textContent;
  const [width, height] = [800, (layout.height ?? 320) + 60 + 20 * traces.length];
  const titled = { ...layout, title: { text: literal(title) }, margin: { l: 20, r: 30, t: 50, b: 20 }, showlegend: true, legend: { x: 0, y: 0, yref: "container", yanchor: "bottom" } };
  let href = await Plotly.toImage({ data: traces, layout: titled }, { format: "svg", width, height });
  if (format === "png") {
    // Plotly's own way goes through a blob, which the page's policy forbids.
    const image = withProperties(new Image(), { src: href });
    await image.decode();
    const canvas = withProperties(el("canvas"), { width: 2 * width, height: 2 * height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  withProperties(el("a"), { href, download: `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.${format}` }).click();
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
