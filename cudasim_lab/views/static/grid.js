// Picking a block, a warp or a thread: in a strip that is always there, and on a map of the grid.

import { axisInputs, clamp, fill, h, legend, range, set } from "./dom.js";
import { laneKey } from "./lanes.js";
import { LANES, has, laneLook, witnessLanes } from "./recording.js";
import { coordinates, plural, rank } from "./words.js";

export function pickerView(recording, actions) {
  const { grid } = recording;
  const pick = ([x, y, z]) => actions.pickBlock(x + grid[0] * (y + grid[1] * z));
  const bounds = { least: 0, most: grid.map((size) => size - 1) };
  const inputs = axisInputs("blockIdx", [0, 0, 0], rank(grid), bounds, pick, (text) => actions.refuse(text));
  const chips = range(recording.warpsPerBlock).map((warp) => {
    const options = { "aria-label": `Warp ${warp}`, onclick: () => actions.pickWarp(warp) };
    return h("button.csl-warp", options, h("span", warp), h("span.csl-dots", LANES.map(() => h("i"))));
  });
  let block = null;

  function draw(cursor) {
    const { step, warp } = cursor;
    if (block !== step.block || !inputs.includes(document.activeElement)) {
      coordinates((block = step.block), grid).forEach((k, axis) => inputs[axis] && (inputs[axis].value = k));
    }
    chips.forEach((chip, k) => {
      const state = recording.warpAt(step, k);
      set(chip, "aria-pressed", String(k === warp));
      set(chip, "data-finding", witnessLanes(cursor, k) !== 0);
      chip.disabled = !state.steps.length;
      LANES.forEach((lane) => set(chip.lastChild.children[lane], "data-look", laneLook(state, lane)));
    });
  }

  const extent = rank(grid) > 1 ? `of ${grid.slice(0, rank(grid)).join(" × ")}` : `of 0…${grid[0] - 1}`;
  const el = h(
    "div.csl-picker",
    recording.blockCount > 1 && h("label", "Block", inputs, h("span.csl-soft", extent)),
    chips.length > 1 && h("div.csl-warps", { role: "group", "aria-label": "Warps", "data-many": chips.length > 8 }, h("span", "Warp"), chips),
  );
  return { el, draw };
}

// A page of the grid's blocks, in its own shape if it has more than one axis.
function blockMap(recording, current, actions) {
  const { grid, blockCount } = recording;
  const flat = rank(grid) === 1;
  const [width, height] = flat ? [16, Math.ceil(blockCount / 16)] : [grid[0], blockCount / grid[0]];
  const around = (at, total, most) =>
    range(Math.min(most, total), clamp(at - (at % most), 0, Math.max(total - most, 0)));
  const columns = around(current % width, width, flat ? 16 : 12);
  const blocks = around(Math.floor(current / width), height, 6)
    .flatMap((row) => columns.map((column) => row * width + column))
    .filter((block) => block < blockCount);
  const button = (block) => {
    const name = recording.blockName(block);
    const options = {
      "aria-label": `Block ${name}`,
      "aria-pressed": String(block === current),
      "data-traced": actions.isTraced(block),
      onclick: () => actions.pickBlock(block),
    };
    return h("button", options, name.replace(/[( )]/g, ""));
  };
  const part = blocks.length < blockCount ? `, of which these ${blocks.length} are near this one` : "";
  return [
    h("div.csl-caption", h("b", "The grid"), ` has ${plural(blockCount, "block")}${part}. Solid ones are traced.`),
    h("div.csl-block-map", { style: `--columns: ${columns.length}` }, blocks.map(button)),
  ];
}

export function gridView(recording, actions) {
  const { block: shape, threadsPerBlock } = recording;
  const columns = rank(shape) > 1 && shape[0] <= 64 ? shape[0] : Math.min(threadsPerBlock, 32);
  const threads = range(threadsPerBlock).map((thread) => {
    const title = `thread ${recording.threadName(thread)}: warp ${thread >> 5}, lane ${thread & 31}`;
    return h("i", { title, onclick: () => actions.pickThread(thread) });
  });
  const [blocks, caption] = [h("div"), h("div.csl-caption")];
  let block = null;

  function draw(cursor) {
    const { step, warp, lane } = cursor;
    if (block !== step.block) {
      const focused = blocks.contains(document.activeElement);
      fill(blocks, blockMap(recording, (block = step.block), actions));
      if (focused) blocks.querySelector("[aria-pressed=true]").focus();
      const parts = `${plural(threadsPerBlock, "thread")} in ${plural(recording.warpsPerBlock, "warp")}`;
      fill(caption, h("b", `Block ${recording.blockName(block)}`), ` has ${parts}. Click one to follow it.`);
    }
    const states = range(recording.warpsPerBlock).map((k) => recording.warpAt(step, k));
    threads.forEach((cell, thread) => {
      set(cell, "data-look", laneLook(states[thread >> 5], thread & 31));
      set(cell, "data-picked", lane !== null && thread === 32 * warp + lane);
      set(cell, "data-finding", has(witnessLanes(cursor, thread >> 5), thread & 31));
    });
  }

  const size = threadsPerBlock / columns > 16 ? 10 : 16;
  const map = h("div.csl-thread-map", { style: `--columns: ${columns}; --size: ${size}px` }, threads);
  const key = legend({ ...laneKey(recording), exited: "exited", ready: recording.warpsPerBlock > 1 && "its warp's turn is to come" });
  return { el: h("div", blocks, caption, map, key), draw };
}
