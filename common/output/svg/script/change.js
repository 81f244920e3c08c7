// The colours of a differential flame graph; flame.c has the same.
import { html, swatch } from "./dom.js";

const CHANGE_RATIOS = [1.1, 1.5, 3];

/**
 * The class that paints a change: from d0, which shrank most, by d3 to d6, which grew most.
 * @param {number} before
 * @param {number} after
 */
export function changeLook(before, after) {
  const ratio = Math.max(before, after) / Math.min(before, after);
  const steps = CHANGE_RATIOS.filter((least) => ratio >= least).length;
  return `d${3 + (after > before ? steps : -steps)}`;
}

export function changeKey() {
  const labels = ["÷3 or less", "÷1.5", "÷1.1", "about the same", "×1.1", "×1.5", "×3 or more"];
  const entries = labels.map((label, level) => html("span", {}, swatch(`d${level}`), label));
  return html("div", { class: "key quiet" }, ...entries);
}
