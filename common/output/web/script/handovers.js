// Who woke whom: the arrows between the lanes of the report's timeline.

/** @typedef {{ time: number, from: number, to: number }} Handover between lanes */

/**
 * @param {{ segment?: number, tid?: number | null }} thread
 */
export const threadKey = ({ segment, tid }) => `${segment} ${tid}`;

/**
 * From a waker to the thread whose wait it ends. Frames and markers cut a wait into pieces that all
 * name its waker, so a wait has ended only where another state follows.
 * @param {import("./recording.js").Recording} recording
 * @param {number[][]} idsByLane
 */
function wakeups({ threads, pieces, situations }, idsByLane) {
  const laneOf = new Map(threads.map((thread, index) => [threadKey(thread), index]));
  /** @type {Handover[]} */
  const handovers = [];
  idsByLane.forEach((ids, to) => {
    for (let i = 1; i < ids.length; i++) {
      const { wakerTid, sched } = situations[pieces.situation[ids[i - 1]]];
      const time = pieces.begin[ids[i - 1]] + pieces.length[ids[i - 1]];
      if (wakerTid === null || pieces.begin[ids[i]] !== time) continue;
      const from = laneOf.get(threadKey({ segment: threads[to].segment, tid: wakerTid }));
      if (from !== undefined && from !== to && situations[pieces.situation[ids[i]]].sched !== sched)
        handovers.push({ time, from, to });
    }
  });
  return handovers;
}

/**
 * After sp-blame: wherever a frame's path, or else what a waiter needs, passes to another thread.
 * @param {import("./recording.js").Recording} recording
 * @param {Int32Array} ids
 */
function criticalPath({ pieces, situations }, ids) {
  /** @type {Map<number, { lane: number, end: number }>} */
  const latest = new Map();
  /** @type {Handover[]} */
  const handovers = [];
  for (const piece of ids) {
    const { thread, waiter, via, phase } = situations[pieces.situation[piece]];
    const lane = via === "gpu" ? waiter : thread;
    const path = phase ? pieces.frame[piece] : waiter;
    const [time, last] = [pieces.begin[piece], latest.get(path)];
    if (last?.end === time && last.lane !== lane)
      handovers.push({ time, from: last.lane, to: lane });
    latest.set(path, { lane, end: time + pieces.length[piece] });
  }
  return handovers;
}

/**
 * @param {import("./recording.js").Recording} recording
 * @param {Int32Array} ids
 * @param {number[][]} idsByLane
 */
export function findHandovers(recording, ids, idsByLane) {
  if (recording.data.isBlamed) return criticalPath(recording, ids);
  return recording.data.isTraced ? wakeups(recording, idsByLane) : [];
}
