// Which frames or which time the address selects.
import { counted, duration, grouped } from "../../svg/script/format.js";

/** @import { State } from "./address.js" */
/** @import { Recording } from "./recording.js" */

/**
 * @typedef {object} Scope
 * @property {string} title
 * @property {number} series whose frames are charted; -1 when there are none
 * @property {number} begin
 * @property {number} end
 * @property {number[] | null} frames in order; null for all the time from `begin` to `end`
 * @property {boolean} [isWhole]
 * @property {boolean} [isScattered] its frames need not be neighbours
 * @property {string} [fault] why it is not what the address asks for
 */

/**
 * @param {Recording} recording
 * @param {number[]} chosen
 * @param {string} title
 * @returns {Scope}
 */
function scopeOfFrames({ frames }, chosen, title) {
  const begin = chosen.reduce((first, it) => Math.min(first, frames.begin[it]), Infinity);
  const end = chosen.reduce((last, it) => Math.max(last, frames.begin[it] + frames.length[it]), 0);
  const series = frames.series[chosen[0]];
  return { title, series, begin, end: Math.max(end, begin + 1), frames: chosen };
}

/**
 * @param {Recording} recording
 * @param {number[]} chosen neighbours
 */
export function scopeOfRun(recording, chosen) {
  const { frames, series } = recording;
  const [from, to] = [chosen[0], chosen[chosen.length - 1]].map((it) => grouped(frames.number[it]));
  const { brief, process } = series[frames.series[chosen[0]]];
  const where = (process?.series ?? series).length > 1 ? ` of ${brief}` : "";
  const title = chosen.length > 1 ? `Frames ${from} to ${to}` : `Frame ${from}`;
  return scopeOfFrames(recording, chosen, title + where);
}

/** @param {string | undefined} text "12", or "12-30" */
function parseRange(text = "") {
  const [, first, last = first] = text.match(/^(\d+)(?:-(\d+))?$/) ?? [];
  return [Number(first), Number(last)];
}

/**
 * The slow frames of a surface, and of the others of its process.
 * @param {Recording} recording
 * @param {number} index
 */
export function hitchesAround({ series, hitches, frames }, index) {
  const own = series[index]?.process?.series ?? [index];
  return hitches.filter(({ frame }) => own.includes(frames.series[frame]));
}

/** @param {import("./recording.js").Hitch[]} hitches */
export const worstOf = (hitches) => [...hitches].sort((a, b) => b.lost - a.lost).at(0);

/**
 * @param {Recording} recording
 * @param {number} series
 * @param {State} state
 * @returns {Scope | string} or what the address names in vain
 */
function scopeOfSlowFrames(recording, series, { cause, group }) {
  const groups = (recording.series[series]?.process?.groups ?? []).filter(
    (it, index) => (it.cause || "-") === cause && (!group || Number(group) === index + 1),
  );
  const slow = cause
    ? groups.flatMap(({ frames }) => frames).sort((a, b) => a - b)
    : hitchesAround(recording, series).map(({ frame }) => frame);
  if (!slow.length) return cause ? `no slow frame with the cause “${cause}”` : "no slow frames";
  if (slow.length === 1) return scopeOfRun(recording, slow);
  const reason = groups[0]?.brief ? ` caused by ${groups[0].brief}` : "";
  const title = counted(slow.length, "slow frame") + reason;
  return { ...scopeOfFrames(recording, slow, title), isScattered: true };
}

/**
 * @param {Recording} recording
 * @param {number} series
 * @returns {Scope}
 */
function wholeScope(recording, series) {
  const whole = { title: "The whole recording", series, begin: 0, end: recording.data.span };
  if (recording.series.length < 2 || !recording.data.hasPaths)
    return { ...whole, frames: null, isWhole: true };
  const { rows, brief } = recording.series[series];
  return { ...scopeOfFrames(recording, rows, `All frames of ${brief}`), isWhole: true };
}

/**
 * @param {Recording} recording
 * @param {number} series
 * @param {State} state
 * @returns {Scope | string} or what the address names in vain
 */
function findScope(recording, series, state) {
  const { data, frames } = recording;
  const numbers = state.frame ?? state.frames;
  if (state.cause || numbers === "slow") return scopeOfSlowFrames(recording, series, state);
  if (numbers === "all") return wholeScope(recording, series);
  if (numbers) {
    const [first, last] = parseRange(numbers);
    const chosen = (recording.series[series]?.rows ?? []).filter(
      (frame) => frames.number[frame] >= first && frames.number[frame] <= last,
    );
    return chosen.length ? scopeOfRun(recording, chosen) : `no frame ${numbers}`;
  }
  if (state.time) {
    const [begin, typedEnd] = parseRange(state.time);
    const end = Math.min(typedEnd, data.span);
    const title = `${duration(end - begin)}, starting at ${duration(begin, 7)}`;
    return begin < end ? { title, series, begin, end, frames: null } : `no time ${state.time}`;
  }
  const worst = worstOf(
    hitchesAround(recording, series).filter(
      ({ frame }) => !state.surface || frames.series[frame] === series,
    ),
  );
  return worst ? scopeOfRun(recording, [worst.frame]) : wholeScope(recording, series);
}

/**
 * An address that asks for nothing selects the worst frame.
 * @param {Recording} recording
 * @param {State} state
 * @returns {Scope}
 */
export function scopeOf(recording, state) {
  const first = recording.processes[0]?.series[0] ?? (recording.series.length ? 0 : -1);
  const series = state.surface ? Number(state.surface) - 1 : first;
  const isKnown = !state.surface || Boolean(recording.series[series]);
  const scope = isKnown ? findScope(recording, series, state) : `no surface ${state.surface}`;
  if (typeof scope !== "string") return scope;
  const fault = `This page has ${scope}, which the link asks for.`;
  return { ...wholeScope(recording, isKnown ? series : first), fault };
}
