// Lanes by time: a column for each step of one warp, and a row for each of its lanes.

import { chart, chartWidth, clamp, fill, h, label, legend, onDrag, pointAt, rect, svg } from "./dom.js";
import { LANES, WHOLE_BLOCK, laneLook, lanesOf, positionIn } from "./recording.js";
import { count, percent } from "./words.js";

const [LEFT, TOP, LANE_HEIGHT, PAGE] = [46, 20, 5, 120];
const BOTTOM = TOP + 32 * LANE_HEIGHT;

export function laneKey({ occurs }) {
  return {
    active: "active",
    masked: occurs.masked && "masked off",
    waiting: occurs.waiting && "waiting at a barrier",
    exited: occurs.exited && "exited",
    fault: occurs.fault && "goes wrong",
  };
}

// Neighbouring lanes that look the same are one rectangle.
function column(recording, step, warp, x, width) {
  const state = recording.warpAt(step, warp);
  const looks = LANES.map((lane) => laneLook(state, lane));
  return LANES.filter((lane) => looks[lane] !== looks[lane - 1]).map((lane, k, starts) => {
    const height = LANE_HEIGHT * ((starts[k + 1] ?? 32) - lane);
    const [look, y, wide] = [looks[lane], TOP + lane * LANE_HEIGHT, width - (width > 9 ? 2 : 0.8)];
    // Colour is not the only sign: exited lanes are dotted, and waiting ones have a bar.
    const d = `M${x + wide / 2} ${y + LANE_HEIGHT / 2}v${height - LANE_HEIGHT + 0.1}`;
    const sign = (look === "exited" || look === "waiting") && svg("path", { d, "data-look": look });
    return [rect(look, x, y, wide, height), sign];
  });
}

export function lanesView(recording, actions) {
  const [picture, caption] = [h("div.csl-lanes-by-time"), h("div.csl-caption")];
  const [marker, laneMarker] = [svg("rect.csl-marker"), svg("rect.csl-marker")];
  let [shown, cursor] = [null, null];
  const room = chartWidth(picture, () => cursor && draw(cursor));

  function drawPage(steps, warp, start) {
    const page = steps.slice(start, start + PAGE);
    const width = Math.min((room() - LEFT - 2) / Math.min(steps.length, PAGE), 90);
    const labelWidth = 7 + 6 * String(Math.max(...recording.listing.map((row) => row.number))).length;
    const numbers = page.map((step, k) => {
      const text = recording.listing[step.row]?.number ?? (step.row < 0 ? "" : "end");
      return k % Math.ceil(labelWidth / width) ? null : label(LEFT + (k + 0.5) * width, TOP - 9, text);
    });
    const span = `steps ${count(start + 1)} to ${count(start + page.length)} of ${count(steps.length)}`;
    const rules = LANES.slice(1).map((k) => `M${LEFT} ${TOP + k * LANE_HEIGHT}H${room()}`);
    const drawing = chart(
      room(),
      BOTTOM + 18,
      `The lanes of warp ${warp} in each of its steps`,
      label(LEFT - 6, TOP - 9, "line", "end"),
      [0, 8, 16, 24, 31].map((k) => label(LEFT - 6, TOP + (k + 0.5) * LANE_HEIGHT, `lane ${k}`, "end")),
      numbers,
      page.map((step, k) => svg("g", column(recording, step, warp, LEFT + k * width, width))),
      label(LEFT, BOTTOM + 11, `time →${steps.length > PAGE ? `   (${span})` : ""}`, "start"),
      svg("path.csl-lane-rules", { d: rules.join("") }),
      laneMarker,
      marker,
    );
    onDrag(drawing, (event) => {
      const position = Math.floor((pointAt(drawing, event).x - LEFT) / width);
      actions.go(page[clamp(position, 0, page.length - 1)]);
    });
    fill(picture, drawing);

    const own = steps.filter((step) => step.warp !== WHOLE_BLOCK);
    const share = own.reduce((sum, step) => sum + lanesOf(step.active).length, 0) / (32 * own.length);
    fill(
      caption,
      `Each column is one step of warp ${warp}, and on average `,
      h("b", percent(share)),
      " of its lanes are active. ",
      h("span.csl-soft", `Warp efficiency, ${percent(recording.efficiency)}, is that average over every instruction of the launch.`),
    );
    shown = { steps, start, width, columns: page.length, room: room() };
  }

  function place(element, x, y, width, height) {
    for (const [name, value] of Object.entries({ x, y, width, height, rx: 2 })) {
      element.setAttribute(name, value);
    }
  }

  function draw(current) {
    const { step, warp, lane } = (cursor = current);
    const steps = recording.warpSteps(step.block, warp);
    const position = Math.max(positionIn(steps, step), 0);
    const start = position - (position % PAGE);
    if (shown?.steps !== steps || shown.start !== start || shown.room !== room()) drawPage(steps, warp, start);
    const { width, columns } = shown;
    place(marker, LEFT + (position - start) * width - 1.5, TOP - 2, width + 1.5, BOTTOM - TOP + 3.5);
    place(laneMarker, LEFT - 1, TOP + lane * LANE_HEIGHT, lane === null ? 0 : columns * width, LANE_HEIGHT);
  }

  const key = legend({ ...laneKey(recording), ready: recording.hasBarriers && "the barrier opens" });
  return { el: h("div", picture, key, caption), draw };
}
