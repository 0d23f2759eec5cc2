// Each lane's variables, as they were last assigned.

import { fill, h } from "./dom.js";
import { LANES, has, laneLook } from "./recording.js";
import { exact } from "./words.js";

// For each variable of the kernel and of the current function, the last assignment in each lane.
function assignments(recording, { steps, position }, step) {
  const found = new Map();
  const within = (row) => recording.listing[row]?.function ?? 0;
  for (const { events } of steps.slice(0, position + 1)) {
    for (const event of events) {
      const owner = event.kind === "watch" ? within(event.row) : -1;
      if (owner !== 0 && owner !== within(step.row)) continue;
      const key = `${owner} ${event.name}`;
      if (!found.has(key)) found.set(key, { name: event.name, called: owner > 0, lanes: [] });
      const { lanes } = found.get(key);
      for (const lane of LANES) if (has(event.mask, lane)) lanes[lane] = event;
    }
  }
  return [...found.values()];
}

export function variablesView(recording, actions) {
  const el = h("div.csl-variables");

  function variable({ name, called, lanes }, warp, cursor) {
    const present = LANES.filter((lane) => has(warp.present, lane));
    const value = (lane) => recording.value(lanes[lane], lane);
    const texts = present.map((lane) => (lanes[lane] ? exact(value(lane), lanes[lane].dtype) : ""));
    const { dtype } = lanes.findLast(Boolean);
    const fresh = (lane) => lanes[lane]?.step === cursor.step;
    const title = h("div.csl-variable-name", h("code", name), h("span", dtype, called && ", latest call"));
    if (texts.every((text) => text === texts[0])) {
      const cell = h("span.csl-value", { "data-fresh": present.some(fresh) }, texts[0]);
      return [title, h("div.csl-uniform", { "data-name": name }, cell, " in every lane")];
    }
    const longest = Math.max(...texts.map((text) => text.length));
    const columns = longest <= 4 ? 16 : longest <= 9 ? 8 : 4;
    const cells = present.map((lane) => {
      const options = {
        title: `thread ${recording.threadName(32 * cursor.warp + lane)}: ${texts[lane] || (recording.late ? "not set in this trace" : "not set")}`,
        "data-fresh": fresh(lane),
        "data-idle": warp.running && laneLook(warp, lane) !== "active",
        "data-picked": lane === cursor.lane,
        onclick: () => actions.pickLane(lane),
      };
      return h("span.csl-value", options, h("small", lane), h("span", texts[lane] || "·"));
    });
    return [title, h("div.csl-values", { "data-name": name, style: `--columns: ${columns}; --longest: ${longest}ch` }, cells)];
  }

  function draw(cursor) {
    const warp = recording.warpAt(cursor.step, cursor.warp);
    const assigned = assignments(recording, warp, cursor.step);
    const rows = assigned.map((each) => variable(each, warp, cursor));
    const unassigned = ([name]) => assigned.every((each) => each.called || each.name !== name);
    const scalars = Object.entries(recording.scalars).filter(unassigned).map(([name, text]) => [
      h("div.csl-variable-name", h("code", name), h("span", "argument")),
      h("div.csl-uniform", { "data-name": name }, h("span.csl-value", text), " in every lane"),
    ]);
    const note = rows.length
      ? `Warp ${cursor.warp}, after this step. The small numbers are lanes, and green values are new.`
      : `Warp ${cursor.warp} has not set a variable ${recording.late ? "in this trace" : "yet"}.`;
    fill(el, h("div.csl-caption", note), rows, scalars);
  }

  return { el, draw };
}
