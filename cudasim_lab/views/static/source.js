// The source, with a margin that shows each line's cost, and a warp's lanes beside the lines.

import { fill, h, legend, onResize, reveal, set } from "./dom.js";
import { LANES, VERBS, WHOLE_BLOCK, has, laneLook, witnessLanes } from "./recording.js";
import { compact, count, percent } from "./words.js";

// A line's tokens. Each mark is {columns, look}, and a later one lies over an earlier.
function code({ number, tokens }, marks = []) {
  if (number === null) return [h("em", "the end of the kernel")];
  let column = 0;
  return tokens.flatMap(([kind, text]) => {
    const pieces = [];
    for (const character of text) {
      const look = marks.findLast(({ columns: [a, b] }) => a <= column && column < b)?.look;
      if (!pieces.length || pieces.at(-1).look !== look) pieces.push({ look, text: "" });
      pieces.at(-1).text += character;
      column++;
    }
    return pieces.map((p) => h("span", { "data-token": kind || null, "data-mark": p.look }, p.text));
  });
}

export function textOf(row) {
  return row.tokens.map(([, text]) => text).join("");
}

// A line that wraps hangs under its own indentation.
export function codeCell(row) {
  const indent = textOf(row).replaceAll("\t", "    ").search(/\S|$/);
  return h("div.csl-code", { style: `--indent: ${indent + 4}ch` }, code(row));
}

function annotation({ text, columns }) {
  return text ? h("div", { "data-column": String(columns[0]) }, h("span", text)) : null;
}

// A label's place is measured, since its line may have wrapped.
function alignLabels({ text, labels }) {
  for (const label of labels.children) {
    let left = Number(label.dataset.column);
    const piece = [...text.children].find((each) => (left -= [...each.textContent].length) < 0);
    const x = piece?.getClientRects()[0]?.x ?? 0;
    label.style.setProperty("--column", `${Math.max(x - labels.getBoundingClientRect().x, 0)}px`);
  }
}

export function startsFunction(listing, position) {
  return position > 0 && listing[position].function !== listing[position - 1].function;
}

// Where each lane of the warp is: on the current line, at a barrier, or where it will go on.
function places(recording, step, warp) {
  const rows = new Map();
  const put = (found) => found.forEach((mask, row) => rows.set(row, (rows.get(row) ?? 0) | mask));
  const { steps, position, live, active, waiting } = warp;
  const ready = live & ~active & ~waiting;
  put(new Map([[step.row, step.warp === WHOLE_BLOCK ? live : active]]));
  if (step.warp === WHOLE_BLOCK) return rows;
  const ahead = recording.nextRows(steps, position, ready);
  const lost = [...ahead.values()].reduce((rest, mask) => rest & ~mask, ready);
  put(ahead);
  put(recording.nextRows(steps, position + 1, (waiting & ~active) | lost, -1));
  return rows;
}

export function sourceView(recording, actions) {
  const { listing } = recording;
  const lines = listing.map((row, position) => {
    const heat = h("span.csl-heat");
    const onclick = () => actions.nextOnRow(position);
    const title = "Go to the next time that this line runs";
    const number = h("span.csl-line-number", { onclick, title }, row.number ?? "");
    const [text, lanes, labels] = [codeCell(row), h("div.csl-lanes"), h("div.csl-labels")];
    const el = h("div.csl-line", { "data-line": row.number ?? "end" }, heat, number, text, lanes, labels);
    el.classList.toggle("csl-function", startsFunction(listing, position));
    return { el, heat, text, lanes, labels, key: "[[],[]]" };
  });
  const caption = h("span.csl-lane-caption");
  const box = h("div.csl-listing", lines.map((line) => line.el));
  const costName = h("span.csl-cost-name");
  const heading = h("div.csl-listing-head", costName, caption);
  let shownCost = null;

  function showCost(metric) {
    if (metric === shownCost) return;
    const costs = listing.map((row) => row.costs[(shownCost = metric)]);
    const [most, total] = [Math.max(1, ...costs), costs.reduce((a, b) => a + b, 0)];
    fill(costName, h("b", metric), `, ${count(total)} in the launch`);
    lines.forEach(({ heat }, position) => {
      const cost = costs[position];
      fill(heat, cost > 0 && [h("i", { style: `width: ${(100 * cost) / most}%` }), h("span", compact(cost))]);
      set(heat, "title", cost > 0 && `${count(cost)} ${metric}: ${percent(cost / total)} of the launch's`);
    });
  }

  const key = legend({
    active: "active",
    masked: recording.occurs.masked && "masked off, resumes here",
    waiting: recording.occurs.waiting && "waiting",
    fault: recording.occurs.fault && "goes wrong",
    visited: "has been here",
  });
  key.prepend(h("span", "Each bar is one thread, or lane:"));

  function drawLanes(element, cursor, warp, here, visited, blamed) {
    if (!element.firstChild && (here || visited || blamed)) {
      const lane = (k) => h("i", { title: `lane ${k}`, onclick: () => actions.pickLane(k) });
      fill(element, LANES.map(lane));
    }
    [...element.children].forEach((cell, lane) => {
      const look = has(here, lane) ? laneLook(warp, lane) : has(visited, lane) ? "visited" : "none";
      set(cell, "data-look", look);
      set(cell, "data-picked", lane === cursor.lane && look !== "none" && look !== "visited");
      set(cell, "data-finding", has(blamed, lane));
    });
  }

  function draw(cursor) {
    const { step, finding } = cursor;
    const warp = recording.warpAt(step, cursor.warp);
    const [here, visited] = [places(recording, step, warp), new Map()];
    for (const { row, active } of warp.steps.slice(0, warp.position + 1)) {
      visited.set(row, (visited.get(row) ?? 0) | active);
    }
    const whose = `block ${recording.blockName(step.block).replaceAll(" ", "")}, warp ${cursor.warp}`;
    fill(caption, h("span", "lane 0"), h("b", whose), h("span", "31"));
    lines.forEach((line, row) => {
      const labels = (finding?.labels ?? []).filter((label) => label.row === row);
      const events = step.events.filter((e) => e.row === row && (e.kind in VERBS || e.kind === "fault"));
      const marks = [
        ...events.toReversed().map(({ columns, kind }) => ({ columns, look: kind })),
        ...labels.map(({ columns }) => ({ columns, look: "finding" })),
      ];
      const key = JSON.stringify([marks, labels]);
      if (key !== line.key) {
        line.key = key;
        fill(line.text, code(listing[row], marks));
        fill(line.labels, labels.map(annotation));
        alignLabels(line);
      }
      set(line.el, "aria-current", row === step.row && "step");
      drawLanes(line.lanes, cursor, warp, here.get(row), visited.get(row), witnessLanes(cursor, cursor.warp, row));
    });
    if (step.row >= 0) requestAnimationFrame(() => reveal(box, lines[step.row].el));
  }

  onResize(box, () => {
    lines.forEach(alignLabels);
    const current = box.querySelector("[aria-current]");
    if (current) reveal(box, current);
  });
  return { el: h("div.csl-source", heading, box, key), draw, showCost };
}
