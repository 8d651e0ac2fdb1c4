"use strict";
// Draws the graph and answers the user. All of the model's text goes in through `textContent`.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const MOST_BOXES_AT_START = 45;
const MOST_RESULTS = 200;
const state = { zoom: 1, selected: null, matches: [], match: -1 };

function add(parent, tag, className = "", text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  if (className) element.setAttribute("class", className);
  element.textContent = text;
  return parent.appendChild(element);
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text, font) {
  ruler.font = getComputedStyle(document.body).getPropertyValue(font);
  return ruler.measureText(text).width;
}
const shorten = (text) => (text.length > 56 ? `${text.slice(0, 55)}…` : text);
const ancestors = (unit) => (unit.parent ? [unit.parent, ...ancestors(unit.parent)] : []);

const numberText = (count) => (count ? count.toLocaleString("en") : "");
const placeText = (place) => (place ? `${place.path}:${place.line}:${place.column}` : "");
const problems = [
  ...data.diagnostics.map((error) => ({ ...error, severity: "error", path: error.layer?.path ?? "" })),
  ...data.losses.map((loss) => ({ ...loss, severity: "unknown", message: loss.reason, path: loss.layer })),
];

const FAMILIES = [
  ["weighted", /conv|linear|dense|matmul|bmm|einsum|attention|embed|lstm|gru|rnn/i],
  ["norm", /norm/i],
  ["activation", /elu|silu|sigmoid|tanh|softmax|swish|mish|softplus/i],
  ["pool", /pool|mean|interpolate|upsampl/i],
];

// Links the units into a tree, with the layers in the order of their first operator.
function buildUnits() {
  const fresh = () => ({ takes: new Set(), gives: new Set(), children: [], problems: [], open: false });
  const layers = data.layers.map((layer) => ({ ...layer, ...fresh(), kind: "layer" }));
  for (const layer of layers) {
    layer.parent = layers[layer.parent] ?? null;
    layer.depth = layer.parent ? layer.parent.depth + 1 : 0;
  }
  const nodes = data.nodes.map((node) => ({ ...node, ...fresh(), type: node.name, parent: layers[node.layer] }));
  const operators = nodes.filter((node) => node.kind !== "weight");
  for (const node of operators) {
    node.depth = node.parent.depth + 1;
    node.operands = node.inputs.map((id) => nodes[id]);
    node.sources = node.operands.filter((source) => source.kind !== "weight");
    for (let unit = node; unit.parent && unit.parent.children.at(-1) !== unit; unit = unit.parent) {
      unit.parent.children.push(unit);
    }
  }
  connect(operators);
  const units = [...layers.filter((layer) => layer.children.length > 0), ...operators];
  units.forEach(label);
  const drawn = new Map(layers.filter((layer) => layer.children.length > 0).map((layer) => [layer.path, layer]));
  for (const problem of problems) {
    // A layer that failed may have left nothing to draw.
    const parts = problem.path.split(".");
    while (parts.length > 0 && !drawn.has(parts.join("."))) parts.pop();
    problem.unit = drawn.get(parts.join("."));
    if (problem.unit) [problem.unit, ...ancestors(problem.unit)].forEach((unit) => unit.problems.push(problem));
  }
  return { root: layers[0], units };
}

function label(unit) {
  const isLayer = unit.kind === "layer";
  // A layer that is one operator reads better as that operator, under the layer's name.
  unit.folds = unit.children.length > 1 || unit.children[0]?.kind === "layer";
  unit.title = unit.name === "TupleGetItem" && !isLayer ? `item ${unit.settings}` : shorten(unit.name || unit.type);
  unit.note = isLayer && unit.name ? shorten(unit.type) : "";
  unit.family = unit.folds ? "group" : unit.kind === "input" || unit.kind === "output" ? "end"
    : FAMILIES.find(([, pattern]) => pattern.test(unit.type))?.[0] ?? "plain";
  unit.headerWidth = textWidth(unit.title, "--bold") + textWidth(unit.note, "--plain") + (unit.folds ? 50 : 32);
  unit.boxWidth = Math.max(unit.headerWidth, textWidth(shorten(unit.value), "--code") + 24, 96);
  unit.words = [unit.path, unit.name, unit.type, unit.value].join(" ").toLowerCase();
}

const { root, units } = buildUnits();
root.open = true;

function drawUnit(parent, unit) {
  const group = set(add(parent, "g"), { transform: `translate(${unit.x ?? 0} ${unit.y ?? 0})` });
  if (unit.parent) drawBox(group, unit);
  if (!unit.open) return;
  for (const wire of unit.wires) {
    wire.element = set(add(group, "path", wire.arrow ? "wire arrow" : "wire"), { d: wire.path });
    add(wire.element, "title", "", wire.value.value);
  }
  for (const child of unit.children) drawUnit(group, child);
  // The heading goes over the wires that pass it.
  if (unit.parent) drawHeading(add(group, "g", "heading"), unit);
}

function drawBox(group, unit) {
  const marks = [unit.open ? "frame" : unit.family];
  if (unit.problems.some((problem) => problem.severity === "error")) marks.push("failed");
  if (unit.value.includes("?")) marks.push("unknown");
  const box = set(add(group, "g", `unit ${marks.join(" ")}`), { tabindex: 0, role: "button" });
  set(box, { "aria-label": `${unit.title} ${unit.note} ${unit.value}` });
  if (unit.folds) set(box, { "aria-expanded": unit.open });
  set(add(box, "rect"), { width: unit.width, height: unit.height, rx: unit.family === "end" ? 20 : 7 });
  box.onclick = () => choose(unit, !unit.open);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(unit, true);
    unit.element.focus({ preventScroll: true });
  };
  unit.element = box;
  if (unit.open) return;
  drawHeading(box, unit);
  set(add(box, "text", "value", shorten(unit.value)), { x: unit.width / 2, y: 34 });
}

function drawHeading(parent, unit) {
  if (unit.open) {
    set(add(parent, "rect"), { width: unit.width, height: SIZE.header - 2, rx: 7 });
    parent.onclick = () => choose(unit, true);
  }
  const text = set(add(parent, "text", "title"), { x: unit.open ? 10 : unit.width / 2, y: 18 });
  if (unit.folds) add(text, "tspan", "fold", unit.open ? "▾ " : "▸ ");
  add(text, "tspan", "", unit.title);
  if (unit.note) set(add(text, "tspan", "note", unit.note), { dx: 7 });
}

const isShown = (unit) => ancestors(unit).every((layer) => layer.open);

// Draws everything again. `anchor` stays where it is on the screen.
function draw(anchor) {
  const before = anchor?.element?.getBoundingClientRect();
  layOut(root);
  byId("drawing").replaceChildren();
  drawUnit(byId("drawing"), root);
  zoomTo(state.zoom);
  highlight();
  if (!before) return;
  const after = anchor.element.getBoundingClientRect();
  byId("canvas").scrollBy(after.x + after.width / 2 - before.x - before.width / 2, after.y - before.y);
}

function highlight() {
  const found = new Set(state.matches.flatMap((unit) => [unit, ...ancestors(unit).filter((layer) => !layer.open)]));
  const touches = (value) => state.selected?.takes.has(value) || state.selected?.gives.has(value);
  for (const unit of units.filter(isShown)) {
    unit.element?.classList.toggle("selected", unit === state.selected);
    unit.element?.classList.toggle("found", found.has(unit));
    if (unit.open) for (const wire of unit.wires) wire.element.classList.toggle("lit", Boolean(touches(wire.value)));
  }
}

function zoomTo(zoom) {
  const canvas = byId("canvas");
  const middle = (canvas.scrollTop + canvas.clientHeight / 2) / state.zoom;
  state.zoom = Math.min(3, Math.max(0.02, zoom));
  set(byId("graph"), {
    viewBox: `0 0 ${root.width} ${root.height}`, width: root.width * state.zoom, height: root.height * state.zoom,
  });
  canvas.scrollTo((canvas.scrollWidth - canvas.clientWidth) / 2, middle * state.zoom - canvas.clientHeight / 2);
}

function choose(unit, toggle) {
  state.selected = unit;
  if (toggle && unit.folds) {
    unit.open = !unit.open;
    draw(unit);
  }
  highlight();
  describe(unit);
}

function reveal(unit) {
  if (!unit.parent) return;
  for (const layer of ancestors(unit)) layer.open = true;
  draw();
  choose(unit, false);
  unit.element.scrollIntoView({ block: unit.open ? "start" : "center", inline: "center" });
}

function describe(unit) {
  const panel = byId("details");
  panel.replaceChildren();
  add(panel, "h2", "", unit.path || unit.name || unit.type || "Model");
  const list = add(panel, "dl");
  const row = (name, ...texts) => {
    if (!texts.some(Boolean)) return;
    add(list, "dt", "", name);
    for (const text of texts) add(list, "dd", "", text);
  };
  const only = unit.kind === "layer" ? (unit.folds ? null : unit.children[0]) : unit;
  const weights = only?.operands.filter((node) => node.kind === "weight") ?? [];
  if (unit.kind === "layer") row("Type", unit.path && unit.type);
  else row("Layer", unit.parent.path);
  if (only?.kind === "call") row("Operator", only.name);
  row("Inputs", ...(unit.parent ? [...unit.takes] : unit.children.filter((node) => node.kind === "input"))
    .map((source) => source.value));
  row("Output", unit.value);
  row("Weights", ...weights.map((weight) => `${weight.name}: ${weight.value}`));
  row("Settings", only?.settings.join(", "));
  row("Parameters", numberText(unit.parameters));
  row("Multiply-adds", numberText(unit.multiply_adds));
  row("Source", unit.location || only?.location);
  if (!unit.parent) row("Conditions", ...data.conditions);
}

function listItem(list, unit, heading, text, className = "") {
  const button = add(add(list, "li"), "button", className);
  add(button, "b", "", heading);
  add(button, "span", "", text);
  if (unit) button.onclick = () => reveal(unit);
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isListed = (unit) => unit.parent && (unit.parent.folds || unit.parent === root);
  const shownAs = (unit) => (isListed(unit) ? unit : unit.parent);
  const found = units.filter((unit) => unit.parent && words.every((word) => unit.words.includes(word)));
  state.matches = words.length > 0 ? [...new Set(found.map(shownAs))] : [];
  state.match = -1;
  byId("count").textContent = words.length > 0 ? `${state.matches.length} found` : "";
  byId("results").replaceChildren();
  for (const unit of state.matches.slice(0, MOST_RESULTS)) {
    listItem(byId("results"), unit, unit.path || `${unit.parent.path} ${unit.title}`, `${unit.note} ${unit.value}`);
  }
  highlight();
}

function nextMatch(step) {
  if (state.matches.length === 0) return;
  state.match = (Math.max(state.match, step < 0 ? 0 : -1) + step + state.matches.length) % state.matches.length;
  byId("count").textContent = `${state.match + 1} of ${state.matches.length}`;
  reveal(state.matches[state.match]);
}

function unfoldTo(depth) {
  for (const unit of units) unit.open = unit === root || (unit.folds && unit.depth <= depth);
}

// As deep as stays easy to take in.
function startDepth() {
  const deepest = units.reduce((most, unit) => Math.max(most, unit.depth), 0);
  const boxesAt = (depth) => units.filter((unit) => unit.parent?.folds && unit.depth <= depth + 1).length;
  let depth = 0;
  while (depth < deepest && (boxesAt(depth + 1) <= MOST_BOXES_AT_START || boxesAt(depth) < 5)) depth++;
  return depth;
}

function listen() {
  const canvas = byId("canvas");
  const unfoldOnce = () => {
    for (const unit of units.filter((each) => each.folds && isShown(each))) unit.open = true;
  };
  const redraw = (change) => () => {
    change();
    draw();
  };
  byId("fold").onclick = redraw(() => unfoldTo(0));
  byId("unfold").onclick = redraw(unfoldOnce);
  byId("smaller").onclick = () => zoomTo(state.zoom / 1.25);
  byId("larger").onclick = () => zoomTo(state.zoom * 1.25);
  byId("fit").onclick = () => {
    zoomTo(Math.min(1, (canvas.clientWidth - 48) / root.width, (canvas.clientHeight - 48) / root.height));
  };
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => event.key === "Enter" && nextMatch(event.shiftKey ? -1 : 1);
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  };
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTo(state.zoom * Math.exp(-event.deltaY / 400));
  }, { passive: false });
  canvas.onmousemove = (event) => event.buttons === 1 && canvas.scrollBy(-event.movementX, -event.movementY);
}

function start() {
  const link = new URLSearchParams(location.hash.slice(1));
  document.title = byId("name").textContent = data.title;
  byId("totals").textContent = [
    [root.parameters, "parameter"],
    [data.nodes.filter((node) => node.kind === "call").length, "operator"],
    [data.diagnostics.length, "error"],
    [data.unknown_values, "unknown value"],
  ].filter(([count]) => count).map(([count, noun]) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`)
    .join(" · ");
  for (const problem of problems) {
    const heading = `${problem.severity}: ${problem.message}`;
    const place = `${problem.path} ${placeText(problem.location)}`;
    listItem(byId("problems"), problem.unit, heading, place, problem.severity);
  }
  listen();
  if (root.children.length === 0) return;
  unfoldTo(link.has("depth") ? Number(link.get("depth")) : startDepth());
  draw();
  describe(root);
  byId("search").value = link.get("find") ?? "";
  search();
  nextMatch(1);
}

start();
