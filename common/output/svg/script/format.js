// Numbers as people read them.

const TIME_UNITS = /** @type {const} */ ([
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
]);

/** @param {number} value */
export const grouped = (value) => Math.round(value).toLocaleString("en-US");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole, decimals = 2) =>
  `${(whole ? (100 * part) / whole : 0).toFixed(decimals)} %`;

/** @param {number} nanoseconds */
const timeUnit = (nanoseconds) => TIME_UNITS.find(([size]) => nanoseconds >= size) ?? TIME_UNITS[3];

/** @param {number} nanoseconds */
export function duration(nanoseconds, digits = 4) {
  const [size, unit] = timeUnit(nanoseconds);
  return `${Number((Math.round(nanoseconds) / size).toPrecision(digits))} ${unit}`;
}

/**
 * A counter's value.
 * @param {number} value
 */
export const reading = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 10 });

/**
 * @param {number} change
 * @param {(size: number) => string} format
 */
export const signed = (change, format) => `${change < 0 ? "−" : "+"}${format(Math.abs(change))}`;

/**
 * The least of 1, 2, 5, 10, 20… that is at least `value`.
 * @param {number} value
 */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return ([1, 2, 5].find((factor) => factor * power >= value) ?? 10) * power;
}

const TICK_CHARACTER = 7; // pixels, in a wide font
const TICK_GAP = 28;

/**
 * Round values from `begin` to before `end`, as many as have room for their labels in `width`.
 * @param {number} begin
 * @param {number} end
 * @param {number} width
 * @param {boolean} isTime
 */
export function axisTicks(begin, end, width, isTime) {
  const [size, unit] = timeUnit(end);
  /** @param {number} value */
  const label = (value) =>
    isTime && value ? `${Number((value / size).toFixed(9))} ${unit}` : grouped(value);
  for (let step = roundStep((end - begin) / 16); ; step = roundStep(step * 1.5)) {
    const ticks = [];
    for (
      let value = Math.ceil(begin / step) * step;
      value < end && ticks.length < 20;
      value += step
    )
      ticks.push({ value, label: label(value) });
    const needed = Math.max(...ticks.map((tick) => tick.label.length)) * TICK_CHARACTER + TICK_GAP;
    if (ticks.length < 2 || (step / (end - begin)) * width >= needed) return ticks;
  }
}

const LABEL_CHARACTER = 6.63; // pixels, of 11 px monospace
const LEAST_LABEL = 3; // characters

/**
 * As much of a name as fits a box. It loses its outer scopes before its end, as in short_name.h.
 * @param {string} name
 * @param {number} width
 */
export function fitLabel(name, width) {
  const columns = Math.floor((width - 6) / LABEL_CHARACTER);
  if (columns < LEAST_LABEL) return "";
  let rest = name;
  while (rest.length > columns && rest.includes("::")) rest = rest.slice(rest.indexOf("::") + 2);
  return rest.length > columns ? `${[...rest].slice(0, columns - 1).join("")}…` : rest;
}
