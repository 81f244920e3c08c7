// What the report's charts share: sharp canvases, the style sheet's colours, and axes.
import { html, swatch } from "../../svg/script/dom.js";
import { axisTicks } from "../../svg/script/format.js";

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * Clears a canvas and gives it the screen's resolution, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshPen(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px ui-monospace, Menlo, "DejaVu Sans Mono", Consolas, monospace';
  return pen;
}

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, { fill: string, ink: string }>} */
const knownColours = new Map();

/** @param {string} look a class that sets a fill */
export function coloursOf(look) {
  const key = `${look} ${darkScheme.matches}`;
  let colours = knownColours.get(key);
  if (!colours) {
    const probe = document.body.appendChild(swatch(look));
    const { fill, color } = getComputedStyle(probe.children[0]);
    colours = { fill, ink: color };
    knownColours.set(key, colours);
    probe.remove();
  }
  return colours;
}

/**
 * Fills an element of the class "ruler" with labels.
 * @param {HTMLElement} ruler
 * @param {number} begin
 * @param {number} end
 * @param {boolean} isTime else the values are of bars, and go under their middles
 */
export function drawRuler(ruler, begin, end, isTime) {
  const width = ruler.clientWidth;
  ruler.replaceChildren();
  for (const { value, label } of axisTicks(begin, end, width, isTime)) {
    const x = ((value + (isTime ? 0 : 0.5) - begin) / (end - begin)) * width;
    if (x + 7 * label.length <= width) ruler.append(html("span", { style: `left:${x}px` }, label));
  }
}

/**
 * @param {Element} element
 * @param {MouseEvent} event
 */
export function fractionAcross(element, { clientX }) {
  const { left, width } = element.getBoundingClientRect();
  return (clientX - left) / width;
}
