// Builds elements and follows the pointer. Names reach a page only as text nodes.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function furnish(element, attributes, children) {
  for (const key in attributes) element.setAttribute(key, String(attributes[key]));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(name, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", name);
  return furnish(/** @type {HTMLElementTagNameMap[Name]} */ (element), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Name
 * @param {Name} name
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(name, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  return furnish(element, attributes, children);
}

/**
 * An element that the document is written with.
 * @param {string} id
 */
export const byId = (id) => /** @type {Element} */ (document.getElementById(id));

/**
 * @param {Node | string} label
 * @param {() => void} press
 * @param {Attributes} attributes
 */
export function button(label, press, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", press);
  return element;
}

/**
 * @param {string} id
 * @param {string} text
 * @param {(isOn: boolean) => void} change
 */
export function checkbox(id, text, change) {
  const input = html("input", { id, type: "checkbox" });
  input.addEventListener("change", () => change(input.checked));
  return { input, label: html("label", {}, input, text) };
}

/**
 * @param {string} look a class that sets a fill
 */
export const swatch = (look) =>
  svg("svg", { class: "swatch" }, svg("rect", { class: look, width: 12, height: 12, rx: 2 }));

/**
 * @param {Element} element
 * @param {() => void} redraw
 */
export function onWidthChange(element, redraw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (width !== element.clientWidth) requestAnimationFrame(redraw);
    width = element.clientWidth;
  }).observe(element);
}

/**
 * Binds keys by their `event.key`, and letters in either case. A control keeps the keys that it uses.
 * @param {EventTarget} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const { key: typed, ctrlKey, metaKey, altKey } = /** @type {KeyboardEvent} */ (event);
    const key = typed.length === 1 ? typed.toLowerCase() : typed;
    // AltGr, which many keyboards need for brackets, may come as Ctrl and Alt together.
    const isChord = metaKey || (ctrlKey !== altKey && !"[]{}".includes(key));
    if (!Object.hasOwn(actions, key) || isChord || isUsedBy(event.target, key)) return;
    event.preventDefault();
    actions[key]();
  });
}

/**
 * @param {EventTarget | null} target
 * @param {string} key
 */
function isUsedBy(target, key) {
  if (!(target instanceof Element) || key === "Escape") return false;
  return target.matches("[type=search]") || (key === "Enter" && target.matches("button"));
}

const SCROLL_MARGIN = 40; // pixels

/**
 * Scrolls the nearest element of the class "scroller". Firefox's scrollIntoView() ignores a shape.
 * @param {Element} shape
 */
export function scrollToShape(shape) {
  const scroller = /** @type {Element} */ (shape.closest(".scroller"));
  const [inner, outer] = [shape, scroller].map((it) => it.getBoundingClientRect());
  scroller.scrollTop +=
    Math.min(inner.top - outer.top - SCROLL_MARGIN, 0) ||
    Math.max(inner.bottom - outer.bottom + SCROLL_MARGIN, 0);
}

const LEAST_DRAG = 4; // pixels; less is a click

/**
 * Reports clicks and horizontal drags, as fractions of the width of `ruler()`, and shades the drag.
 * @param {HTMLElement} area which must be positioned
 * @param {() => Element} ruler
 * @param {{ click?: (at: number) => void, drag: (from: number, to: number) => void }} actions
 */
export function onDrag(area, ruler, { click, drag }) {
  const band = html("div", { class: "band" });
  /** @type {number | null} */
  let start = null;
  /** @param {PointerEvent} event */
  const clamped = ({ clientX }) => {
    const { left, right } = ruler().getBoundingClientRect();
    return Math.min(Math.max(clientX, left), right);
  };
  const cancel = () => {
    start = null;
    band.remove();
  };
  area.addEventListener("pointerdown", (event) => {
    const isControl = event.target instanceof Element && event.target.closest("button");
    if (event.button === 0 && !isControl) start = clamped(event);
  });
  window.addEventListener("pointermove", (event) => {
    if (start === null) return;
    band.style.left = `${Math.min(start, clamped(event)) - area.getBoundingClientRect().left}px`;
    band.style.width = `${Math.abs(start - clamped(event))}px`;
    area.append(band);
  });
  window.addEventListener("pointerup", (event) => {
    if (start === null) return;
    const { left, width } = ruler().getBoundingClientRect();
    const [from, to] = [start, clamped(event)].sort((a, b) => a - b);
    cancel();
    if (to - from < LEAST_DRAG) click?.((from - left) / width);
    else drag((from - left) / width, (to - left) / width);
  });
  window.addEventListener("pointercancel", cancel);
  onKeys(window, { Escape: cancel });
}

/** Tells whoever drives the page that it is drawn and holds all its data. */
export function markReady() {
  performance.mark("ready");
  document.documentElement.classList.add("ready");
}
