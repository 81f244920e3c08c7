// A timeline's rows as chart.h lays them out, and the names of places on their axis.
import { axisTicks, duration, grouped } from "./format.js";

/** @typedef {{ full: string, brief: string }} Name */

/**
 * @typedef {object} Box one without a look is not drawn, and only adds a line to the tooltip
 * @property {Name} name
 * @property {number} value
 * @property {string} look
 * @property {number} top pixels
 * @property {number} height
 * @property {boolean} [isLabelled] as all markers are
 */

/**
 * @typedef {object} Item a stretch of the axis
 * @property {number} begin
 * @property {number} end
 * @property {Box[]} boxes
 * @property {string} [peak] to write above it
 * @property {Name[]} [terms] more names that a search finds it by
 * @property {number} [frame] its row in the table of frames
 * @property {number} [number] that frame's
 */

/**
 * @typedef {object} Row
 * @property {"frames" | "lane" | "markers" | "counter"} kind
 * @property {string} title "" for a row that belongs to the one above
 * @property {string} note
 * @property {number} height
 * @property {Item[]} items
 * @property {{ begin: number, end: number, y: number, look: string, label: string }[]} levels
 * @property {number} [tid] of the thread on which its markers nest
 * @property {number} [segment]
 * @property {boolean} [isGpu]
 * @property {HTMLElement} [control] shown in place of the title
 * @property {(place: number) => import("./tooltip.js").Line[]} [describe] in place of its items
 */

/**
 * @typedef {object} Series a surface's frames in one recording
 * @property {string} name
 * @property {number} segment
 * @property {number} offset frames before it on the axis
 * @property {number} first its first number
 * @property {number} count
 */

/**
 * @typedef {object} Axis
 * @property {number} size
 * @property {number} frameUnits in a frame; 0 when the unit is 1 ns
 * @property {string} noun
 * @property {Series[]} series
 */

/** @typedef {[number, number, number[][], { peak?: number, terms?: number[] }?]} WrittenItem */
/** @typedef {{ axis: Axis, rows: (Omit<Row, "items"> & { items: WrittenItem[] })[], names: string[][] }} Chart */

export const MARKER_HEIGHT = 15;

/**
 * @param {string} text
 * @returns {Name}
 */
export const plainName = (text) => ({ full: text, brief: text });

/**
 * @param {Chart} chart
 * @returns {Row[]}
 */
export function readRows(chart) {
  const names = chart.names.map(([full, brief = full]) => ({ full, brief }));
  /** @param {number[]} box */
  const readBox = ([name, value, look = 0, top = 0, height = 0]) => ({
    name: names[name],
    value,
    look: names[look].full,
    top: top / 10,
    height: height / 10,
  });
  /** @param {WrittenItem} item */
  const readItem = ([begin, length, boxes, more]) => ({
    begin,
    end: begin + length,
    boxes: boxes.map(readBox),
    ...(more && {
      ...more,
      peak: names[more.peak ?? 0].full,
      terms: more.terms?.map((term) => names[term]),
    }),
  });
  return chart.rows.map((row) => ({ ...row, items: row.items.map(readItem) }));
}

/**
 * Labels from `begin` to `end`, as many as have room. Each series has its own numbers.
 * @param {Axis} axis
 * @param {number} begin
 * @param {number} end
 * @param {number} width
 */
export function ticksOf({ frameUnits, series }, begin, end, width) {
  if (!frameUnits) return axisTicks(begin, end, width, true);
  return series.flatMap(({ offset, first, count }) => {
    const from = Math.max(begin / frameUnits, offset);
    const to = Math.min(end / frameUnits, offset + count);
    if (from >= to) return [];
    const room = (width * (to - from) * frameUnits) / (end - begin);
    return axisTicks(from - offset + first, to - offset + first, room, false).map(
      ({ value, label }) => ({ value: (value - first + offset + 0.5) * frameUnits, label }),
    );
  });
}

/**
 * "frame 41", "slices 40 to 44 of recording 2" or "20 ms to 25 ms".
 * @param {Axis} axis
 * @param {Item} item
 */
export function placeOf({ frameUnits, series, noun }, { begin, end, number }) {
  if (!frameUnits && number === undefined) return `${duration(begin, 10)} to ${duration(end, 10)}`;
  /** @param {number} place */
  const locate = (place) => {
    const frame = Math.floor(place / frameUnits);
    const own = series.find(({ offset, count }) => frame < offset + count);
    return own ? { name: own.name, number: frame - own.offset + own.first } : null;
  };
  const [first, last] = [locate(begin), locate(end - 1)];
  const where = first && series.length > 1 ? ` of ${first.name}` : "";
  if (number !== undefined || !first || !last || first.number === last.number)
    return `${noun} ${grouped(number ?? first?.number ?? 0)}${where}`;
  return `sum of ${noun}s ${grouped(first.number)} to ${grouped(last.number)}${where}`;
}
