// Warps that take turns on one scheduler, and so hide each other's waits for memory.

import { chart, chartWidth, figure, fill, h, header, label, legend, onDrag, pointAt, range, rect, set, slider, svg } from "./dom.js";
import { player } from "./player.js";
import { percent, plural } from "./words.js";

const LEFT = 62;

export function mount(root, data) {
  const { wait, cycles, plans } = data;
  let { warps, work } = data;
  let cycle = cycles - 1;
  let scale = 1;
  const [figures, picture, story] = [h("div.csl-row.csl-summary"), h("div"), h("div.csl-story", { "aria-live": "polite" })];
  const [future, now] = [svg("rect.csl-future", { width: "100%" }), svg("rect.csl-now", { width: 1.5 })];
  const controls = player(root, { noun: "Cycle", rate: () => cycles / 10, onseek: show });
  const width = chartWidth(picture, draw);
  const plan = () => plans[warps - 1][work - 1];

  function show(position) {
    cycle = position;
    controls.show(cycle, cycles, `cycle ${cycle}`);
    const begun = plan().turns.filter(([, start]) => start <= cycle);
    const issuing = begun.find(([, start]) => cycle < start + work);
    const waiting = begun.filter(([, start]) => cycle >= start + work && cycle < start + work + wait).length;
    const ready = warps - waiting - 1;
    const others = `${plural(waiting, "warp waits", "warps wait")} for memory${ready ? ` and ${plural(ready, "is", "are")} ready` : ""}`;
    const sentence = issuing ? `warp ${issuing[0]} issues an instruction, while ${others}.` : "every warp is waiting for memory, so the scheduler has nothing to do.";
    fill(story, `Cycle ${cycle}: ${sentence}`);
    set(now, "x", LEFT + (cycle + 1) * scale - 0.75);
    set(future, "x", LEFT + (cycle + 1) * scale);
  }

  function draw() {
    const { turns, busy, enough } = plan();
    const [top, height] = [34, warps > 8 ? 15 : 22];
    const [bottom, right] = [top + warps * height, width() - 2];
    scale = (right - LEFT) / cycles;
    const bar = (look, start, length, y, tall) =>
      start < cycles && rect(look, LEFT + start * scale, y, Math.max(Math.min(length, cycles - start) * scale - 1, 0.6), tall);
    const tracks = range(warps).map((warp) => [
      label(LEFT - 6, top + (warp + 0.5) * height - 2, `warp ${warp}`, "end"),
      rect("empty", LEFT, top + warp * height, right - LEFT, height - 4),
    ]);
    const bars = turns.map(([warp, start]) => [
      bar("load", start + work, wait, top + (warp + 0.5) * height - 4, 4),
      bar("active", start, work, top + warp * height, height - 4),
      bar("active", start, work, 1, 22),
      work * scale > 13 && start + work <= cycles && label(LEFT + (start + work / 2) * scale, 12, warp, "middle", "on"),
    ]);
    for (const shape of [future, now]) set(shape, "height", bottom);
    const drawing = chart(
      width(),
      bottom + 16,
      "What the scheduler and each warp do in each cycle",
      label(LEFT - 6, 12, "scheduler", "end", "strong"),
      rect("clash", LEFT, 1, right - LEFT, 22),
      tracks,
      bars,
      future,
      now,
      label(LEFT, bottom + 8, "cycles →", "start"),
      label(right, bottom + 8, cycles, "end"),
    );
    onDrag(drawing, (event) => controls.jump(Math.floor((pointAt(drawing, event).x - LEFT) / scale)));
    fill(picture, drawing);
    fill(figures, figure(percent(busy), "of cycles are busy"), figure(plural(enough, "warp"), `hide${enough > 1 ? "" : "s"} the whole wait`));
    show(cycle);
  }

  const sliders = [
    slider("Warps", range(plans.length, 1), warps, (value) => draw((warps = value))),
    slider("Instructions between loads", range(plans[0].length, 1), work, (value) => draw((work = value))),
  ];
  fill(
    root,
    header("Hiding latency", h("span.csl-soft", "While one warp waits, another works")),
    h("div.csl-row", sliders.map((each) => each.el)),
    figures,
    h("div.csl-row.csl-controls", controls.el),
    picture,
    legend({ active: "issuing", load: "waiting for memory", empty: "ready, but not its turn", clash: "scheduler idle" }),
    story,
    h("div.csl-hint", `A model of one of an SM's schedulers. A load takes ${wait} cycles here, and hundreds on a GPU.`),
  );
  draw();
}
