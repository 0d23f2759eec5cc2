// Thread indexing: the grid's threads, an array's elements, and the arithmetic that joins them.

import { arrayHeading, chooseLines, rowName } from "./arrays.js";
import { axisInputs, choice, clamp, figure, fill, h, header, legend, onResize, pending, prose, range, set, svg } from "./dom.js";
import { findingsView } from "./findings.js";
import { player } from "./player.js";
import { Recording, VERBS, lanesOf } from "./recording.js";
import { workOut } from "./working.js";
import { coordinates, count, distinct, list, plural, rank, subscript } from "./words.js";

const [MOST_LINES, MOST_GHOSTS, MOST_WIRES] = [24, 128, 16];
const [WIDTH, LARGEST] = [640, 28]; // in pixels, of the widest that the maps are laid out for, and of a cell

function add(map, key, item) {
  map.set(key, (map.get(key) ?? new Set()).add(item));
}

// The writes to an array or, if it has none, the reads. A thread is its position among those shown.
function cover(recording, array) {
  const requests = (array?.requests ?? []).filter((event) => event.kind in VERBS);
  const writes = requests.filter((event) => event.kind !== "load");
  const [byThread, byElement, ghosts, outside] = [new Map(), new Map(), new Map(), new Set()];
  const thread = ({ step }, lane) =>
    recording.traced.indexOf(step.block) * recording.threadsPerBlock + 32 * step.warp + lane;
  for (const request of writes.length ? writes : requests) {
    recording.touched(request).forEach((lanes, element) => {
      for (const lane of lanes) {
        add(byThread, thread(request, lane), element);
        add(byElement, element, thread(request, lane));
      }
    });
  }
  for (const fault of recording.events.filter((event) => event.kind === "fault")) {
    for (const lane of lanesOf(fault.mask)) {
      outside.add(thread(fault, lane));
      // An index past the end of a like array would be past the end of this one.
      const [index, alike] = [recording.badIndex(fault, lane), `${fault.array?.shape}` === `${array?.shape}`];
      if (alike && array?.shape.length === 1 && index >= array.size && index < array.size + MOST_GHOSTS) {
        add(ghosts, index, thread(fault, lane));
        add(byThread, thread(fault, lane), index);
      }
    }
  }
  const complete = recording.traced.length === recording.blockCount && !recording.cut.length;
  return { byThread, byElement, ghosts, outside, complete, verb: writes.length ? "written" : "read" };
}

// Blocks that touch each other differ in colour.
function colour(recording, thread) {
  const [x, y, z] = coordinates(recording.traced[Math.floor(thread / recording.threadsPerBlock)], recording.grid);
  return String((x + 2 * y + 3 * z) % 6);
}

function threadMap(recording, { byThread, outside }, room) {
  const { grid, block: shape, traced, threadsPerBlock, blockCount } = recording;
  const shaped = rank(grid) > 1 && traced.length === blockCount;
  const columns = rank(shape) > 1 ? Math.min(shape[0], 64) : Math.min(threadsPerBlock, 32);
  const [total, layer] = [traced.length * threadsPerBlock, shape[0] * shape[1]];
  const inRow = total <= 32 ? traced.length : 1;
  const across = shaped ? (room / (total <= 1024 && room === WIDTH ? 2.1 : 1) / grid[0] - 14) / columns : Math.max((room / inRow - 9) / columns, Math.min(19, room / columns));
  const size = Math.floor(clamp(Math.min(Math.sqrt(90_000 / total), across), 6, total <= 32 || (shaped && rank(grid) === 2) ? LARGEST : 19));
  const cells = range(total).map((thread) => {
    const look = outside.has(thread) ? "fault" : byThread.has(thread) ? "series" : recording.cut.includes(traced[Math.floor(thread / threadsPerBlock)]) ? "unknown" : "masked";
    const options = { "data-thread": String(thread), "data-look": look, "data-series": colour(recording, thread) };
    options["data-layer"] = thread % threadsPerBlock >= layer && thread % layer < columns;
    const numbered = size >= 17 && look !== "fault" && rank(shape) === 1 && threadsPerBlock <= 1000;
    return h("i", options, numbered && thread % threadsPerBlock);
  });
  const boxes = traced.map((block, k) => {
    const name = recording.blockName(block);
    const skipped = k ? block - traced[k - 1] - 1 : 0;
    return [
      skipped > 0 && h("div.csl-skipped", `… ${plural(skipped, "more block")} …`),
      h(
        "div.csl-block",
        h("span", columns * size >= 40 + 6 * name.length ? `block ${name}` : name.replace(/[( )]/g, "")),
        h("div", cells.slice(k * threadsPerBlock, (k + 1) * threadsPerBlock)),
      ),
    ];
  });
  const style = `--base: ${size}px; --columns: ${columns}; --across: ${grid[0]}`;
  return { cells, el: h("div.csl-blocks", { style, "data-shaped": shaped }, boxes) };
}

function elementMap(recording, array, { byElement, ghosts, complete }, room) {
  const flat = array.shape.length < 2;
  const long = Math.max(byElement.size, array.size <= 2304 ? array.size : 0) > 384;
  const length = flat ? (long ? 64 : 32) / (room < 570 ? 2 : 1) : Math.max(array.shape.at(-1), 1);
  const layer = array.shape.length > 2 ? length * array.shape.at(-2) : Infinity;
  const end = Math.max(array.size, ...[...ghosts.keys()].map((index) => index + 1));
  const touched = [...byElement.keys(), ...ghosts.keys()];
  const lines = (used, total, least, most) =>
    chooseLines(used, total <= most ? total : clamp(new Set(used).size, least, most), total);
  const rows = lines(touched.map((e) => Math.floor(e / length)), Math.ceil(end / length), 4, flat ? 36 : 64);
  const columns = lines(touched.map((e) => e % length), Math.min(length, end), 16, 80);
  const fitting = (room, cells) => Math.floor(clamp(room / cells, 6, LARGEST));
  const size = flat ? (long ? 9 : rows.length > 12 ? 12 : fitting(room - 30, columns.length)) : fitting(Math.min(290, room - 30), Math.max(rows.length, columns.length));
  const every = size >= 16 ? 1 : size >= 10 ? 4 : 8;
  const cells = new Map();
  const cell = (element) => {
    if (element >= array.size && !ghosts.has(element)) return h("span");
    const [first, second] = distinct(byElement.get(element) ?? ghosts.get(element) ?? []);
    const look = element >= array.size ? "fault" : first !== undefined ? "series" : complete ? "masked" : "unknown";
    const options = { "data-element": String(element), "data-look": look, "data-several": second !== undefined };
    options["data-layer"] = element >= layer && element % layer < length;
    if (first !== undefined) Object.assign(options, { "data-thread": String(first), "data-series": colour(recording, first) });
    const text = flat && size >= 17 && look !== "fault" && element < 1000 && element;
    cells.set(element, h("i", options, text));
    return cells.get(element);
  };
  const gap = (shown, k) => ({ "data-gap": k > 0 && shown[k] > shown[k - 1] + 1 });
  const el = h(
    "div.csl-elements",
    { style: `--base: ${size}px; --columns: ${columns.length}` },
    !flat && [h("span"), columns.map((c, k) => h("span.csl-column-label", gap(columns, k), k % every ? "" : c))],
    rows.map((row, k) => [
      h("span.csl-row-label", { ...gap(rows, k), "data-layer": row > 0 && (row * length) % layer === 0 }, (flat ? size >= 17 && end <= 1000 : k % every) ? "" : rowName(array, row, length)),
      columns.map((column) => cell(row * length + column)),
    ]),
  );
  return { cells, el };
}

function summary(recording, array, { byThread, byElement, outside, complete, verb }) {
  const shown = recording.traced.length * recording.threadsPerBlock;
  const working = [...byThread.keys()].filter((thread) => !outside.has(thread)).length;
  const several = [...byElement.values()].filter((threads) => threads.size > 1).length;
  const whole = recording.traced.length === recording.blockCount;
  const unstarted = recording.traced.filter((block) => !recording.byBlock.has(block)).length * recording.threadsPerBlock;
  const missed = complete && array && !unstarted ? array.size - byElement.size : 0;
  const alarming = (element) => (element.classList.add("csl-bad"), element);
  return [
    !whole && h("span", `Of the ${count(shown)} threads shown:`),
    figure(count(working), `thread${working === 1 ? "" : "s"} at work`),
    figure(count(shown - working - outside.size - unstarted), "idle"),
    unstarted > 0 && alarming(figure(count(unstarted), "never ran")),
    outside.size > 0 && alarming(figure(count(outside.size), "out of range")),
    array && figure(`${count(byElement.size)} of ${count(array.size)}`, `elements ${verb}${whole ? "" : " by them"}`),
    missed > 0 && verb === "written" && alarming(figure(count(missed), "missed")),
    several > 0 && figure(count(several), "by several threads"),
    recording.cut.length > 0 && alarming(figure("Cut short:", "the trace misses later accesses")),
  ];
}

export function mount(root, data, ask) {
  let [recording, chosen, cursor, room] = [null, data.chosen, 0, WIDTH];
  let [coverage, threads, elements, request] = [];
  const [title, status, figures] = [h("span"), h("div.csl-status", { role: "status" }), h("div.csl-row.csl-summary")];
  const [working, maps, findings, key] = [h("div.csl-working"), h("div.csl-maps"), h("div"), h("div")];
  const [who, wires] = [h("div.csl-caption", { "aria-live": "polite" }), svg("svg.csl-wires")];
  const total = () => threads.cells.length;
  const controls = player(root, { noun: "Thread", rate: () => Math.max(3, total() / 30), onseek: show });

  function drawWires() {
    const origin = maps.getBoundingClientRect();
    const centre = (cell) => {
      const { x, y, width, height } = cell.getBoundingClientRect();
      return [x + width / 2 - origin.x + maps.scrollLeft, y + height / 2 - origin.y, height / 2];
    };
    const [x, y, half] = centre(threads.cells[cursor]);
    const targets = [...(coverage.byThread.get(cursor) ?? [])].flatMap((e) => elements?.cells.get(e) ?? []);
    const paths = targets.slice(0, MOST_WIRES).map(centre).map(([u, v, r]) => {
      const beside = elements.el.getBoundingClientRect().x > threads.el.getBoundingClientRect().right;
      const d = beside
        ? `M${x + half} ${y}C${(x + u) / 2} ${y} ${(x + u) / 2} ${v} ${u - r} ${v}`
        : `M${x} ${y + half}C${x} ${(y + v) / 2} ${u} ${(y + v) / 2} ${u} ${v - r}`;
      return svg("path.csl-wire", { d, "data-picked": true });
    });
    fill(wires, paths);
  }

  function show(position) {
    cursor = position;
    const { threadsPerBlock, traced } = recording;
    const [block, thread] = [traced[Math.floor(cursor / threadsPerBlock)], cursor % threadsPerBlock];
    controls.show(cursor, total(), `${count(cursor + 1)} / ${count(total())}`);
    const own = coverage.byThread.get(cursor) ?? new Set();
    threads.cells.forEach((cell, k) => {
      set(cell, "data-picked", k === cursor);
      set(cell, "data-later", k > cursor);
    });
    elements?.cells.forEach((cell, element) => {
      set(cell, "data-picked", own.has(element));
      set(cell, "data-later", cell.dataset.thread > cursor);
    });
    const array = recording.arrays[chosen];
    const places = [...own].slice(0, 4).map((e) => subscript(array, e, recording.cpp));
    const verb = coverage.verb === "read" ? "reads" : "writes";
    let fate = `is idle${array ? `: it ${verb} no element of \`${array.name}\`` : ""}`;
    if (coverage.outside.has(cursor)) fate = "goes out of range";
    else if (own.size) fate = `${verb} ${list(own.size > 4 ? [...places, `${count(own.size - 4)} more`] : places)}`;
    else if (recording.cut.includes(block)) fate = "may be at work after the trace is cut";
    else if (!recording.byBlock.has(block)) fate = "never ran: an error stopped the launch first";
    const pill = (look, text) => h("b", { "data-term": look }, text);
    fill(who, pill("threadIdx", `Thread ${recording.threadName(thread)}`), " of ", pill("blockIdx", `block ${recording.blockName(block)}`), " ", prose(fate), ".");
    fill(working, workOut(recording, block, thread, MOST_LINES));
    // The panel never shrinks, so that the pictures under it keep still.
    working.style.minHeight = `${working.offsetHeight}px`;
    drawWires();
  }

  function build(opening) {
    const array = recording.arrays[chosen];
    coverage = cover(recording, array);
    threads = threadMap(recording, coverage, room);
    elements = array && elementMap(recording, array, coverage, room);
    const names = recording.arrays.flatMap((a, k) => (a.requests.length || k === chosen ? [[k, a.name]] : []));
    const chooser = choice("Array", names, chosen, (k) => {
      chosen = k;
      build(cursor);
      maps.querySelector("[aria-pressed=true]").focus();
    });
    const heading = array && h("div.csl-array-head", names.length > 1 ? [chooser.el, arrayHeading(array).slice(1)] : arrayHeading(array));
    fill(title, recording.title);
    fill(figures, summary(recording, array, coverage));
    fill(findings, findingsView({ ...recording, findings: recording.findings.filter((f) => f.severity !== "note" && f.kind !== "out-of-bounds") }).el);
    fill(maps, h("div", h("div.csl-array-head", h("b", "Threads")), threads.el), array && h("div", heading, elements.el), wires);
    const drawn = (selector, text) => maps.querySelector(selector) !== null && text;
    fill(
      key,
      legend({
        series: "a thread or element, in its block's colour",
        masked: drawn("[data-look=masked]", "idle, or untouched"),
        unknown: drawn("[data-look=unknown]", "not known: the trace has only a part of the launch"),
        fault: drawn("[data-look=fault]", "out of range"),
        several: drawn("[data-several]", "several threads"),
      }),
    );
    set(maps, "data-stacked", array?.shape.length < 2);
    working.style.minHeight = "";
    const [firstBad] = distinct(coverage.outside);
    const telling = recording.traced.length > 1 ? recording.threadsPerBlock : 0;
    show(Math.min(opening ?? firstBad ?? telling + Math.min(2, recording.threadsPerBlock - 1), total() - 1));
  }

  const config = { grid: data.grid, block: data.block };
  const boxes = [];

  function refuse(message) {
    request = null;
    fill(status, h("span.csl-bad", message), ` The pictures still show ${recording.title}.`);
  }

  async function relaunch(change) {
    controls.pause();
    Object.assign(config, change);
    // The other size may be the one that is wrong, and its message must stay.
    const bad = boxes.find((box) => !box.checkValidity());
    if (bad) return bad.dispatchEvent(new Event("input"));
    fill(status, pending("Running the kernel again…"));
    const mine = (request = ask(config));
    try {
      const answer = await mine;
      if (mine !== request) return;
      fill(status);
      recording = new Recording(answer);
      build();
    } catch (error) {
      if (mine === request) fill(status, h("pre.csl-bad", error.message));
    }
  }

  recording = new Recording(data);
  const axes = clamp(Math.max(rank(data.grid), rank(data.block), data.arrays[chosen]?.shape.length ?? 1), 1, 3);
  const sizes = [["grid", "gridDim", "Blocks in the grid"], ["block", "blockDim", "Threads in a block"]].map(([key, name, text]) => {
    const inputs = axisInputs(name, data[key], axes, { least: 1 }, (values) => relaunch({ [key]: values }), refuse);
    boxes.push(...inputs);
    inputs.forEach((input) => (input.disabled = !ask));
    return h("label", text, inputs.map((input, k) => [k > 0 && "×", input]));
  });
  maps.addEventListener("click", ({ target }) => target.dataset.thread && controls.jump(Number(target.dataset.thread)));
  onResize(maps, (width) => {
    const before = room;
    room = Math.min(width - 4, WIDTH);
    if (room === before) show(cursor);
    else build(cursor);
  });
  fill(
    root,
    header(title, h("span.csl-soft", "Which thread touches which element?")),
    h("div.csl-row", sizes, !ask && h("span.csl-hint", "Fixed on a saved page.")),
    status,
    figures,
    findings,
    h("div.csl-row.csl-controls", controls.el),
    who,
    working,
    maps,
    key,
    h("div.csl-hint", "Click a thread or an element. Faint ones come later in this animation. A GPU runs many at once, in any order."),
  );
  build();
}
