// Draws the flame graph again from its data, which holds boxes too small to see before a zoom.
const graph = document.getElementById("boxes");
const boxes = [];
for (const [parentIndex, name, style, weight, samples] of data.boxes) {
  const parent = boxes[parentIndex];
  const box = { parent, name, style, weight, samples, children: [], callees: 0, row: 0, offset: 0 };
  if (parent) {
    box.row = parent.row + 1;
    box.offset = parent.offset + parent.callees;
    parent.callees += weight;
    parent.children.push(box);
  }
  boxes.push(box);
}
const boxOfElement = new WeakMap();
let focus = boxes[0];
let isMarked = null;

function fit(name, columns) {
  let rest = name;
  while (rest.length > columns && rest.includes("::")) rest = rest.slice(rest.indexOf("::") + 2);
  if (rest !== name && rest.length + 7 < columns) return `…${[...name].slice(1 - columns).join("")}`;
  return rest.length > columns ? `${[...rest].slice(0, columns - 1).join("")}…` : rest;
}

function drawBox(box, x, width, look) {
  const y = data.top + box.row * data.rowHeight;
  const dim = isMarked && !isMarked(box) ? "dim" : look;
  const group = add(graph, "g", { class: `s${box.style} ${dim}` });
  add(group, "rect", { x, y, width: width - Math.min(1, width / 4), height: data.rowHeight - 1 });
  const columns = Math.floor((width - 6) / data.characterWidth);
  if (columns >= 3)
    add(group, "text", { x: x + 4, y: y + 12 }, fit(data.names[box.name].at(-1), columns));
  boxOfElement.set(group, box);
}

function draw() {
  graph.replaceChildren();
  for (let box = focus.parent; box; box = box.parent) drawBox(box, data.left, data.width, "ancestor");
  const scale = data.width / focus.weight;
  const visible = [focus];
  for (const box of visible) {
    drawBox(box, data.left + (box.offset - focus.offset) * scale, box.weight * scale, "");
    visible.push(...box.children.filter((child) => child.weight * scale >= 1));
  }
  setHeight(data.top + (visible.at(-1).row + 1) * data.rowHeight + 20);
  reset.textContent = focus.parent ? "Reset zoom" : "";
}

function zoom(box) {
  focus = box;
  hideTooltip();
  draw();
}

// A match below another match adds nothing.
function markedWeight() {
  let weight = 0;
  const open = [boxes[0]];
  for (const box of open) {
    if (isMarked(box)) weight += box.weight;
    else for (const child of box.children) open.push(child);
  }
  return weight;
}

function highlight(test, colour) {
  const matches = test && data.names.map(([name]) => test(name));
  if (test) isMarked = (box) => box.parent && matches[box.name];
  else isMarked = colour === null ? null : (box) => colourOf(box.style) === colour;
  draw();
  if (!test) return "";
  const weight = markedWeight();
  return `${data.isComplete ? "" : "at least "}${amount(weight)}, ${percent(weight, data.total)}`;
}

function describe(box) {
  const name = data.names[box.name][0].match(/.{1,100}/gsu) ?? [];
  const lines = name.slice(0, 8).map((text) => ({ text, look: "strong" }));
  if (name.length > 8) lines.push({ text: "…" });
  const ofZoom = focus.parent && box.row > focus.row ? `, ${percent(box.weight, focus.weight)} of the zoom` : "";
  lines.push({ text: `${amount(box.weight)}, ${percent(box.weight, data.total)} of all${ofZoom}` });
  const self = box.children.length && box.weight > box.callees ? `; ${amount(box.weight - box.callees)} in itself` : "";
  lines.push({ text: `${grouped(box.samples)} sample${box.samples === 1 ? "" : "s"}${self}`, look: "quiet" });
  if (styleName(box.style)) lines.push({ text: styleName(box.style), style: box.style });
  return lines;
}

const boxAt = (event) => boxOfElement.get(event.target.parentNode);
graph.addEventListener("click", (event) => zoom(boxAt(event)));
graph.addEventListener("mousemove", (event) => showTooltip(event, describe(boxAt(event))));
graph.addEventListener("mouseleave", hideTooltip);
connect({ highlight, zoomOut: () => zoom(boxes[0]) });
draw();
