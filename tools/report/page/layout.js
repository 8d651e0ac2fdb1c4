"use strict";
// Places the graph. A unit is an operator, or a layer with the units inside it. An unfolded layer is
// laid out by itself, with a port for each value that crosses its border, and is then one box in the
// layout of its parent. Units come in the order of the calls, which is a topological order.

const SIZE = { box: 42, rankGap: 22, gap: 22, lane: 14, padding: 16, header: 28, portGap: 14 };

// Gives each unit `takes` and `gives`: the values that enter and leave it. Weights are not drawn.
function connect(operators) {
  const cross = (unit, other, side, value) => {
    for (; !holds(unit, other); unit = unit.parent) unit[side].add(value);
  };
  for (const user of operators) {
    for (const source of user.sources) {
      cross(user, source, "takes", source);
      cross(source, user, "gives", source);
    }
  }
}

function holds(unit, other) {
  while (other.depth > unit.depth) other = other.parent;
  return other === unit;
}

// The items of a layer by rank. A value that skips ranks takes one lane in each, for all its users.
function rankItems(layer) {
  const item = (unit, rank) => ({ unit, rank, width: unit ? unit.width : 0, x: 0, up: [], down: [] });
  const makers = new Map();
  const entries = new Map([...layer.takes].map((value) => [value, item(null, 0)]));
  entries.forEach((port, value) => makers.set(value, port));
  const uses = [];
  const boxes = layer.children.map((unit) => {
    const box = item(unit, 1);
    for (const value of unit.takes) {
      box.rank = Math.max(box.rank, makers.get(value).rank + 1);
      uses.push({ value, from: makers.get(value), to: box });
    }
    for (const value of unit.gives) makers.set(value, box);
    return box;
  });
  const last = boxes.reduce((rank, box) => Math.max(rank, box.rank), 0) + 1;
  const exits = new Map([...layer.gives].map((value) => [value, item(null, last)]));
  exits.forEach((port, value) => uses.push({ value, from: makers.get(value), to: port }));
  sinkSideChains(boxes, uses);

  const ranks = Array.from({ length: last + 1 }, () => []);
  for (const each of [...entries.values(), ...boxes, ...exits.values()]) ranks[each.rank].push(each);
  const links = [];
  const lanes = new Map();
  const link = (value, from, to) => {
    const made = { value, from, to };
    from.down.push(made);
    to.up.push(made);
    links.push(made);
  };
  for (const { value, from, to } of uses) {
    if (!lanes.has(value)) lanes.set(value, [from]);
    const chain = lanes.get(value);
    while (from.rank + chain.length < to.rank) {
      const lane = item(null, from.rank + chain.length);
      ranks[lane.rank].push(lane);
      link(value, chain.at(-1), lane);
      chain.push(lane);
    }
    link(value, chain[to.rank - from.rank - 1], to);
  }
  return { ranks, links, entries, exits, chains: [...lanes.values()] };
}

// What does not depend on the layer's inputs, such as a mask, moves down to its first user.
function sinkSideChains(boxes, uses) {
  const users = new Map(boxes.map((box) => [box, []]));
  const fed = new Set(boxes.filter((box) => box.unit.kind === "input"));
  for (const { from, to } of uses) {
    if (from.unit) users.get(from).push(to);
    if (!from.unit || fed.has(from)) fed.add(to);
  }
  for (const box of [...boxes].reverse()) {
    if (fed.has(box) || users.get(box).length === 0) continue;
    box.rank = users.get(box).reduce((rank, user) => Math.min(rank, user.rank - 1), Infinity);
  }
}

// Where a value enters or leaves an item, from the item's middle.
function portOffset(item, side, value) {
  return item.unit?.open ? item.unit[side].get(value) - item.width / 2 : 0;
}

// The nearest places to `wanted` that keep a row in order and apart: an isotonic regression.
function spread(row, wanted) {
  const offsets = [0];
  for (let i = 1; i < row.length; i++) {
    const gap = row[i - 1].unit && row[i].unit ? SIZE.gap : SIZE.lane;
    offsets.push(offsets[i - 1] + (row[i - 1].width + row[i].width) / 2 + gap);
  }
  const pools = [];
  row.forEach((item, i) => {
    // Lanes give way, so that the main chain of boxes stays straight.
    const weight = item.unit ? 50 : 1;
    const pool = { sum: weight * (wanted.get(item) - offsets[i]), weight, end: i + 1 };
    while (pools.length > 0 && pools.at(-1).sum / pools.at(-1).weight > pool.sum / pool.weight) {
      const before = pools.pop();
      pool.sum += before.sum;
      pool.weight += before.weight;
    }
    pools.push(pool);
  });
  let i = 0;
  for (const pool of pools) for (; i < pool.end; i++) row[i].x = pool.sum / pool.weight + offsets[i];
}

function pullOn(item, downward) {
  let links = downward ? item.up : item.down;
  const far = (link) => (downward ? link.from : link.to);
  if (links.some((link) => far(link).unit)) links = links.filter((link) => far(link).unit);
  if (links.length === 0) return item.x;
  const shift = (link) => portOffset(link.from, "exits", link.value) - portOffset(link.to, "entries", link.value);
  return links.reduce((sum, link) => sum + far(link).x + (downward ? shift(link) : -shift(link)), 0) / links.length;
}

function arrange(ranks) {
  for (const downward of [true, false, true, false, true]) {
    for (const row of downward ? ranks : [...ranks].reverse()) {
      const wanted = new Map(row.map((item) => [item, pullOn(item, downward)]));
      row.sort((a, b) => (Math.abs(wanted.get(a) - wanted.get(b)) < 1 ? 0 : wanted.get(a) - wanted.get(b)));
      spread(row, wanted);
    }
  }
  // A port stands right over, or under, the box that it serves.
  spread(ranks[0], new Map(ranks[0].map((port) => [port, pullOn(port, false)])));
}

// Moves a value's lanes out to its outermost one where there is room, so that a shortcut is straight.
function straighten(chains, ranks) {
  for (const [source, ...lanes] of chains) {
    const reach = (x) => Math.abs(x - source.x);
    const x = lanes.reduce((far, lane) => (reach(lane.x) > reach(far) ? lane.x : far), source.x);
    for (const lane of lanes) {
      const side = Math.sign(x - lane.x);
      const next = ranks[lane.rank][ranks[lane.rank].indexOf(lane) + side];
      if (!next || side * (next.x - x) >= next.width / 2 + SIZE.lane) lane.x = x;
    }
  }
}

// Sets the size of a unit and, if it is unfolded, its children's places and its `wires`.
function layOut(unit) {
  if (!unit.open) {
    unit.width = unit.boxWidth;
    unit.height = SIZE.box;
    return;
  }
  unit.children.forEach(layOut);
  const { ranks, links, entries, exits, chains } = rankItems(unit);
  arrange(ranks);
  straighten(chains, ranks);

  const items = ranks.flat();
  const left = items.reduce((x, item) => Math.min(x, item.x - item.width / 2), Infinity);
  const right = items.reduce((x, item) => Math.max(x, item.x + item.width / 2), -Infinity);
  // The heading fits in the left half, clear of a wire down the middle.
  unit.width = Math.max(right - left + 2 * SIZE.padding, unit.parent ? 2 * (unit.headerWidth - 14) : 0);
  let y = unit.parent ? SIZE.header : 0;
  ranks.forEach((row, rank) => {
    const height = row.reduce((most, item) => Math.max(most, item.unit?.height ?? 0), 0);
    for (const item of row) {
      item.x += (unit.width - left - right) / 2;
      Object.assign(item, { top: y, bottom: y + (item.unit?.height ?? 0), rankEnd: y + height });
      if (item.unit) Object.assign(item.unit, { x: item.x - item.width / 2, y });
    }
    const reach = row.flatMap((item) => item.down).reduce((most, link) => {
      return Math.max(most, Math.abs(link.to.x + (unit.width - left - right) / 2 - link.from.x));
    }, 0);
    const atPort = rank === 0 || rank === ranks.length - 2;
    unit.height = y + height;
    y += height + (atPort ? SIZE.portGap : SIZE.rankGap) + Math.min(reach / 8, 40);
  });
  unit.entries = new Map([...entries].map(([value, port]) => [value, port.x]));
  unit.exits = new Map([...exits].map(([value, port]) => [value, port.x]));
  unit.wires = links.map(({ value, from, to }) => {
    const start = from.x + portOffset(from, "exits", value);
    const end = to.x + portOffset(to, "entries", value);
    const middle = (from.rankEnd + to.top) / 2;
    return {
      value,
      arrow: Boolean(to.unit && !to.unit.open),
      path: `M${start} ${from.rank === 0 ? 0 : from.bottom}V${from.rankEnd}` +
        `C${start} ${middle} ${end} ${middle - 4} ${end} ${to.top - 4}V${to.top}`,
    };
  });
}
