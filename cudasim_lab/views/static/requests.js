// What the current step's requests cost or, if it makes none, those of the latest step that did.

import { chartWidth, choice, fill, h } from "./dom.js";
import { VERBS, countWhile, lanesOf } from "./recording.js";
import { requestDiagram, verdict } from "./wiring.js";

const dearest = (events) => events.reduce((a, b) => (b.cost > a.cost ? b : a), events[0]);

// The dearest request of the latest step that made one, or else of the first.
export function dearestNear(arrays, { index }) {
  const near = arrays.flatMap(({ requests }) => requests[Math.max(countWhile(requests, (r) => r.step.index <= index) - 1, 0)] ?? []);
  const steps = near.map(({ step }) => step.index);
  const past = steps.filter((each) => each <= index);
  const chosen = past.length ? Math.max(...past) : Math.min(...steps);
  return dearest(near.filter(({ step }) => step.index === chosen));
}

export function requestsView(recording, actions, { shown }) {
  const arrays = recording.arraysInUse(shown);
  const wanted = (event) => event.kind in VERBS && arrays.includes(event.array);
  const steps = recording.steps.filter((step) => step.events.some(wanted));
  const el = h("div.csl-request", !steps.length && h("div.csl-caption", "The trace has no request to memory."));
  let [preferred, drawn, space, cursor] = [];
  const width = chartWidth(el, () => cursor && draw(cursor));

  function draw(current) {
    cursor = current;
    const past = countWhile(steps, (step) => step.index <= cursor.step.index);
    const step = steps[Math.max(past - 1, 0)];
    if (!step) return;
    const events = step.events.filter(wanted);
    // Until one is chosen, the dearest.
    const event = events.find((each) => each.array === preferred) ?? dearest(events);
    space = event.array.space;
    const stale = step !== cursor.step;
    const key = [step.index, events.indexOf(event), cursor.lane, stale, width()].join();
    if (key === drawn) return;
    drawn = key;

    const lanes = lanesOf(event.mask);
    const request = {
      space: event.array.space,
      kind: event.kind,
      lanes,
      offsets: lanes.map((lane) => recording.offset(event, lane)),
      size: event.size * event.parts.length,
      cost: event.cost,
      conflicts: event.extra,
    };
    const names = events.map((each) => [each.array, `${VERBS[each.kind]} ${each.array.name}`]);
    const chooser = choice("Request", names, event.array, (array) => {
      preferred = array;
      actions.go(cursor.step);
    });
    const when = `${past ? "Earlier" : "Later"}, warp ${step.warp} on ${recording.lineName(step.row)}`;
    const focused = el.contains(document.activeElement);
    el.classList.toggle("csl-stale", stale);
    fill(
      el,
      h("div.csl-row", chooser.el, h("span.csl-space", `${request.space} memory`), stale && h("span.csl-soft", when)),
      h("div.csl-verdict", verdict(request)),
      requestDiagram(request, width(), cursor.lane),
    );
    if (focused) el.querySelector("[aria-pressed=true]").focus();
  }

  return { el, draw, space: () => space };
}
