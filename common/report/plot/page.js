// What both pictures share. Names reach the page only through textContent.
"use strict";
const root = document.getElementById("data").ownerSVGElement;
const data = JSON.parse(document.getElementById("data").textContent);
const page = root.viewBox.baseVal;
const pageWidth = page.width;
root.classList.add("live");

function add(parent, name, attributes = {}, text = "") {
  const element = document.createElementNS(root.namespaceURI, name);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  element.textContent = text;
  return parent.appendChild(element);
}

// The page fills the window, so that a tooltip has room below a short picture.
function setHeight(height) {
  height = Math.max(height, window.innerHeight - 1);
  root.setAttribute("height", height);
  root.setAttribute("viewBox", `0 0 ${pageWidth} ${height}`);
}

const grouped = (value) => Math.round(value).toLocaleString("en-US");
const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)} %`;

function duration(nanoseconds, digits = 4) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
  const [size, unit] = units.find(([size]) => nanoseconds >= size) ?? units[3];
  return `${Number((nanoseconds / size).toPrecision(digits))} ${unit}`;
}

const amount = (weight) => (data.isClock ? duration(weight) : `${grouped(weight)} ${data.event}`);
const colourOf = (style) => style >> 1;
const styleName = (style) =>
  [data.classes[colourOf(style)], style & 1 ? "off CPU" : ""].filter(Boolean).join(", ");
const pointOf = (event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(root.getScreenCTM().inverse());

const overlay = add(root, "g", { class: "overlay" });
const reset = add(root, "text", { id: "reset", class: "end", x: pageWidth - 262, y: 33 });
const found = add(root, "text", { id: "found", class: "quiet end", x: pageWidth - 20, y: 55 });
const field = add(root, "foreignObject", { x: pageWidth - 250, y: 14, width: 230, height: 28 });
const search = field.appendChild(document.createElementNS("http://www.w3.org/1999/xhtml", "input"));
Object.assign(search, { id: "search", type: "search", placeholder: "Search ( / )" });
const tooltip = add(root, "g", { id: "tooltip" });

// Each line is { text, style for a swatch, look for a CSS class }.
function showTooltip(event, lines) {
  tooltip.replaceChildren();
  const frame = add(tooltip, "rect", { class: "frame", rx: 5 });
  let width = 0;
  lines.forEach(({ text, style, look = "" }, row) => {
    const x = style === undefined ? 10 : 26, y = 20 + 17 * row;
    if (style !== undefined)
      add(tooltip, "rect", { class: `s${style}`, x: 10, y: y - 10, width: 11, height: 11, rx: 2 });
    const line = add(tooltip, "text", { class: look, x, y }, text);
    width = Math.max(width, x + line.getComputedTextLength() + 10);
  });
  const height = 17 * lines.length + 14;
  frame.setAttribute("width", width);
  frame.setAttribute("height", height);
  const point = pointOf(event);
  const x = point.x + width + 18 < pageWidth ? point.x + 14 : point.x - width - 14;
  const y = event.clientY + height + 20 < window.innerHeight ? point.y + 16 : point.y - height - 8;
  tooltip.setAttribute("transform", `translate(${Math.max(x, 4)} ${Math.max(y, 4)})`);
}

const hideTooltip = () => tooltip.replaceChildren();

// What is typed is a regular expression or, where that cannot be, plain text; case is ignored.
function matcher(typed) {
  try {
    const pattern = new RegExp(typed, "i");
    return (name) => pattern.test(name) || name.includes(typed);
  } catch {
    return (name) => name.toLowerCase().includes(typed.toLowerCase());
  }
}

// highlight() gets a test of names, a colour picked in the legend, or neither, and describes
// what it found.
function connect({ highlight, zoomOut }) {
  let picked = null;
  const update = () => {
    for (const entry of root.querySelectorAll(".entry"))
      entry.classList.toggle("dim", picked !== null && Number(entry.dataset.colour) !== picked);
    found.textContent = highlight(search.value ? matcher(search.value) : null, picked);
  };
  search.addEventListener("input", () => {
    picked = null;
    update();
  });
  for (const entry of root.querySelectorAll(".entry"))
    entry.addEventListener("click", () => {
      picked = picked === Number(entry.dataset.colour) ? null : Number(entry.dataset.colour);
      search.value = "";
      update();
    });
  reset.addEventListener("click", zoomOut);
  window.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    } else if (event.key === "Escape") {
      search.value = "";
      picked = null;
      update();
      zoomOut();
    }
  });
}
