// One thread's lines, with its own numbers put in place of the names. Nothing is worked out here:
// each result is the one in the trace.

import { h, prose } from "./dom.js";
import { VERBS, has } from "./recording.js";
import { textOf } from "./source.js";
import { describeFault } from "./story.js";
import { coordinates, exact, subscript } from "./words.js";

const TERM = new RegExp(
  [
    String.raw`"[^"]*"|'[^']*'`,
    String.raw`(?:\w+\.)*(?<special>(?:threadIdx|blockIdx|blockDim|gridDim)\.[xyz])`,
    String.raw`len\((?<measured>\w+)\)`,
    String.raw`(?<owner>\w+)\.(?:size\b|shape\[(?<axis>\d)\])`,
    String.raw`(?<![\w.])(?<name>[\p{L}_][\p{L}\d_]*(?:\[\d\])?)(?![\w.(])`,
  ].join("|"),
  "gu",
);

function term(name, value) {
  const look = name.match(/^(threadIdx|blockIdx)/)?.[0];
  return h("span.csl-term", { "data-term": look }, h("small", name), h("b", value));
}

// What `cuda.grid` and `cuda.gridsize` stand for, as one line for each axis where that is possible.
function spellOut(text) {
  const formula = (call, axis) =>
    call === "grid" ? `blockIdx.${axis} * blockDim.${axis} + threadIdx.${axis}` : `gridDim.${axis} * blockDim.${axis}`;
  const whole = text.match(/^([\w, ()]+?) *= *(?:\w+\.)*(grid|gridsize)\((\d)\)$/);
  if (!whole) return [text.replace(/(?:\w+\.)+(grid|gridsize)\(1\)/g, (_, call) => `(${formula(call, "x")})`)];
  const [, targets, call, axes] = whole;
  const names = targets.match(/\w+/g);
  const target = (k) => (names.length === Number(axes) ? names[k] : `${names[0]}[${k}]`);
  return [..."xyz".slice(0, axes)].map((axis, k) => `${target(k)} = ${formula(call, axis)}`);
}

function substitute(recording, text, known) {
  // What a line assigns to keeps its name.
  const [target = ""] = text.match(/^(for [\w, ()]+ in |for *\([^=]*=|[\w\s,()*]+(\[\d\] )?(?:[-+*/%&|^]|\/\/|<<|>>)?=(?!=))/) ?? [];
  const fixed = /^(if|while|elif)\b/.test(text) ? "" : target;
  const changing = recording.cpp && text.startsWith("for") ? target.match(/(\w+) *=$/)?.[1] : null;
  const pieces = [fixed];
  let end = fixed.length;
  for (const match of text.slice(fixed.length).matchAll(TERM)) {
    const { special, measured, owner, axis, name } = match.groups;
    const array = recording.arrays.find((each) => each.name === (measured ?? owner));
    const length = measured || axis ? array?.shape[axis ?? 0] : array?.size;
    const value = name === changing ? undefined : (length ?? known.get(special ?? name));
    if (value === undefined) continue;
    const start = fixed.length + match.index;
    pieces.push(text.slice(end, start), term(special ?? match[0], value));
    end = start + match[0].length;
  }
  return [...pieces, text.slice(end)];
}

// Whether an `if` was taken, if the layout of the source can tell.
function outcome({ listing }, row, next) {
  const [line, below] = [listing[row], listing[row + 1]].map((each) => (each ? textOf(each) : ""));
  const indent = (text) => text.search(/\S/);
  if (!next || next.row === row || !/^\s*(el)?if\b.*[:{)]\s*((#|\/\/).*)?$/.test(line)) return null;
  if (indent(below) <= indent(line)) return null;
  const body = listing.slice(row + 1, next.row + 1).map(textOf).filter((text) => text.trim());
  if (listing[next.row]?.function !== listing[row].function) return null;
  const taken = listing[next.row].number && body.length > 0 && body.every((text) => indent(text) > indent(line));
  return h("span.csl-result", { "data-look": taken ? "visited" : "empty" }, taken ? "true" : "false");
}

function results(recording, events, lane, known) {
  return events.map((event) => {
    const chip = (look, text) => h("span.csl-result", { "data-look": look }, text);
    if (event.kind === "fault") {
      return chip("clash", ["✕ ", prose(describeFault(recording, { ...event, mask: 1 << lane }))]);
    }
    if (event.kind === "watch") {
      known.set(event.name, exact(recording.value(event, lane), event.dtype));
      return chip("visited", h("code", `${event.name} = ${known.get(event.name)}`));
    }
    const element = event.kind in VERBS && event.array ? recording.element(event, lane) : -1;
    if (element < 0) return null;
    const place = subscript(event.array, element, recording.cpp);
    return chip(`past-${event.kind}`, [`${VERBS[event.kind]}s `, prose(place)]);
  });
}

// The lines that a thread runs, each as {row, events}.
function linesRun(recording, block, thread) {
  const lines = [];
  for (const step of recording.warpSteps(block, thread >> 5)) {
    if (!has(step.active, thread & 31)) continue;
    const events = step.events.filter((event) => has(event.mask, thread & 31));
    if (!step.begins && lines.at(-1)?.row === step.row) lines.at(-1).events.push(...events);
    else lines.push({ row: step.row, events });
  }
  return lines;
}

export function workOut(recording, block, thread, most) {
  const known = new Map(Object.entries(recording.scalars));
  const specials = {
    threadIdx: coordinates(thread, recording.block),
    blockIdx: coordinates(block, recording.grid),
    blockDim: recording.block,
    gridDim: recording.grid,
  };
  for (const [name, values] of Object.entries(specials)) {
    values.forEach((value, axis) => known.set(`${name}.${"xyz"[axis]}`, value));
  }
  const lines = linesRun(recording, block, thread);
  const shown = lines.slice(0, most).flatMap(({ row, events }, k) => {
    const line = recording.listing[row];
    if (!line?.number) return [];
    const text = line.tokens.filter(([kind]) => kind !== "comment").map(([, piece]) => piece).join("").trim();
    // A loop's range is worked out once, and a function's first line only takes its arguments.
    const loop = !recording.cpp && lines.slice(0, k).some((other) => other.row === row) && text.match(/^for .*? in /);
    const plain = loop ? `${loop[0]}…` : /^def |__(global|device)__/.test(text) && text;
    const texts = plain ? [plain] : spellOut(text).map((each) => substitute(recording, each, known));
    const chips = [results(recording, events, thread & 31, known), outcome(recording, row, lines[k + 1])];
    if (/^[{}]*$/.test(text) || (plain && (k === 0 || !events.length))) return [];
    const paired = texts.length > 1 && texts.length === chips[0].length;
    return texts.map((pieces, j) =>
      h(
        "div.csl-worked",
        { title: text },
        h("span.csl-line-number", j ? "" : line.number),
        h("span.csl-code", pieces),
        h("span.csl-results", paired ? chips[0][j] : j === texts.length - 1 && chips),
      ),
    );
  });
  return [shown, lines.length > most && h("div.csl-hint", `… and ${lines.length - most} more lines.`)];
}
