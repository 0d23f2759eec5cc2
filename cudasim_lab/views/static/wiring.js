// One warp's request, with a wire from each lane to the sector or the bank that serves it.
// A request is {space, kind, lanes, offsets, size, cost}, with a byte offset for each active lane.

import { chart, clamp, h, label, legend, range, rect, svg } from "./dom.js";
import { LANES } from "./recording.js";
import { distinct, numbers, percent, plural } from "./words.js";

const [LANE_HEIGHT, WIRES_END] = [16, 58];
const ROOM_FOR_NUMBER = 15;
const MOST_STACKED = 5;

function sectors({ kind, offsets, size }, room) {
  const used = distinct(offsets.map((offset) => Math.floor(offset / 32)));
  const gaps = used.filter((sector, k) => k && sector > used[k - 1] + 1).length;
  const gap = room / 82;
  const pitch = Math.min((room - gap * gaps) / used.length, room / 4);
  const margin = pitch > 40 ? 3 : Math.min(1.2, pitch / 10);
  const byte = (pitch - 4 * margin) / 32;
  const lefts = new Map();
  let x = (room - gap * gaps - pitch * used.length) / 2 + 1;
  const shapes = used.map((sector, k) => {
    const apart = k > 0 && sector > used[k - 1] + 1;
    lefts.set(sector, (x += (k ? pitch : 0) + gap * apart));
    const span = `${32 * sector}…${32 * sector + 31}`;
    return [
      apart && label(x - gap / 2 - margin, WIRES_END + 13, "⋮"),
      rect("wasted", x, WIRES_END, pitch - 2 * margin, 26, svg("title", `bytes ${span}`)),
      pitch > 70 && label(x + pitch / 2, WIRES_END + 36, pitch > 120 ? `bytes ${span}` : span),
    ];
  });
  const left = (offset) => lefts.get(Math.floor(offset / 32)) + margin + (offset % 32) * byte;
  const width = Math.max(size * byte - (size * byte > 4 ? 1 : 0), 1.5);
  return {
    shapes: [shapes, distinct(offsets).map((offset) => rect(kind, left(offset), WIRES_END + 3, width, 20))],
    ends: offsets.map((offset) => left(offset) + width / 2),
    height: WIRES_END + 44,
  };
}

function banks({ kind, lanes, offsets, size, conflicts }, room) {
  const pitch = room / 32;
  const roomy = pitch >= ROOM_FOR_NUMBER;
  const stacks = range(32).map(() => new Map());
  offsets.forEach((offset, k) => {
    for (let word = offset >> 2; word < (offset + size + 3) >> 2; word++) {
      stacks[word % 32].set(word, [...(stacks[word % 32].get(word) ?? []), lanes[k]]);
    }
  });
  const depth = Math.max(...stacks.map((stack) => stack.size));
  const height = Math.min(14, (14 * MOST_STACKED) / depth);
  const top = WIRES_END + 18;
  const shapes = stacks.map((stack, bank) => {
    const [x, clash] = [bank * pitch + 1, conflicts && stack.size > 1];
    const words = [...stack].map(([word, who], k) => [
      rect(kind, x, top + k * height, pitch - 2, height - (height > 3 ? 1 : 0.4), svg("title", `word ${word}: lane ${numbers(who)}`)),
      roomy && height >= 11 && label(x + pitch / 2 - 1, top + (k + 0.5) * height, who[0] + (who[1] ? "+" : ""), "middle", "on"),
    ]);
    return svg(
      "g",
      { "data-bank": bank, "data-words": stack.size },
      rect(clash ? "clash" : "empty", x, WIRES_END, pitch - 2, 16),
      roomy && label(x + pitch / 2 - 1, WIRES_END + 8, bank),
      words,
      clash && (roomy || bank === stacks.findIndex((other) => other.size === depth)) &&
        label(clamp(x + pitch / 2 - 1, 12, room - 12), top + stack.size * height + 7, `×${stack.size}`, "middle", "bad"),
    );
  });
  const ends = offsets.map((offset) => (((offset >> 2) % 32) + 0.5) * pitch);
  return { shapes, ends, height: top + 14 * MOST_STACKED + 14 };
}

export function verdict({ space, offsets, size, cost, conflicts }) {
  const apart = new Set(offsets).size;
  if (space === "global") {
    const [used, moved] = [apart * size, 32 * cost];
    const waste = used < moved ? `${moved - used} of them (${percent(1 - used / moved)}) are wasted` : "all of them are used";
    return [h("b", plural(cost, "sector")), `: ${moved} bytes move, and ${waste}.`];
  }
  if (space === "shared") {
    const why = conflicts
      ? "a bank conflict, so lanes take turns."
      : `no bank conflict.${apart < offsets.length ? " Lanes share a word for free." : ""}`;
    return [h("b", plural(cost, "wavefront")), `: ${why}`];
  }
  if (space === "local") return ["each thread has a local array of its own."];
  return [h("b", plural(cost, "pass", "passes")), ": constant memory serves one address at a time."];
}

export function requestDiagram(request, room, picked = null) {
  const pitch = room / 32;
  const { space, kind, lanes } = request;
  if (space !== "global" && space !== "shared") return null;
  const { shapes, ends, height } = (space === "global" ? sectors : banks)(request, room);
  const middle = (LANE_HEIGHT + WIRES_END) / 2;
  const wires = lanes.map((lane, k) => {
    const x = (lane + 0.5) * pitch;
    const d = `M${x} ${LANE_HEIGHT}C${x} ${middle} ${ends[k]} ${middle} ${ends[k]} ${WIRES_END}`;
    return svg("path.csl-wire", { d, "data-picked": lane === picked });
  });
  const row = LANES.map((lane) => [
    rect(lanes.includes(lane) ? "active" : "masked", lane * pitch + 1, 0.5, pitch - 2, LANE_HEIGHT),
    pitch >= ROOM_FOR_NUMBER && label((lane + 0.5) * pitch, 8.5, lane, "middle", lanes.includes(lane) ? "on" : null),
  ]);
  const key =
    space === "global"
      ? { [kind]: "bytes that it asks for", wasted: "the rest of a 32-byte sector" }
      : { empty: "one of the 32 banks", [kind]: "a 4-byte word, with the lane that wants it" };
  const name = `Lanes and the ${space === "global" ? "sectors" : "banks"} that serve them`;
  const ruler = pitch < ROOM_FOR_NUMBER && h("div.csl-listing-head", h("span", "lane 0"), h("span", "31"));
  return [ruler, chart(room, height, name, wires, row, shapes), legend({ active: "a lane", ...key })];
}
