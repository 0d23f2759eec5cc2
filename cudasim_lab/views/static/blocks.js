// Blocks flowing onto SMs. Time is counted in average blocks.

import { chart, chartWidth, clamp, figure, fill, h, header, label, onDrag, pointAt, range, rect, set, slider, svg } from "./dom.js";
import { player } from "./player.js";
import { count, plural, rounded } from "./words.js";

const [TICKS, LEFT, MOST_QUEUED] = [240, 50, 16];

export function mount(root, data) {
  const { durations, slots, plans } = data;
  const blocks = range(durations.length);
  const [figures, waiting, gpu, picture] = [h("div.csl-row.csl-summary"), h("div.csl-queue"), h("div.csl-gpu"), h("div")];
  const tally = h("div.csl-caption", { "aria-live": "polite" });
  const [future, now] = [svg("rect.csl-future"), svg("rect.csl-now", { width: 1.5 })];
  let [plan, scale, places, names, tick] = [null, 1, [], [], Math.round(0.36 * TICKS)];
  // Few SMs take longer to watch too, though not in proportion.
  const controls = player(root, { noun: "Time", rate: () => TICKS / clamp(plan.end, 2, 14), onseek: show });
  const room = chartWidth(picture, () => choose(plan.sms));
  const series = (block) => String(block % 6);

  function show(position) {
    tick = position;
    const time = (tick / TICKS) * plan.end;
    controls.show(tick, TICKS + 1, `time ${time.toFixed(1)}`);
    const progress = (block) => (time - plan.starts[block]) / durations[block];
    const queued = blocks.filter((block) => progress(block) < -1e-9);
    const running = blocks.filter((block) => progress(block) >= -1e-9 && progress(block) < 1 - 1e-9);
    const resident = new Map(running.map((block) => [plan.rows[block], block]));
    places.forEach((place, row) => {
      const block = resident.get(row);
      set(place, "data-look", block === undefined ? "masked" : "series");
      set(place, "data-series", block !== undefined && series(block));
      place.textContent = block ?? "";
      place.style.setProperty("--done", block === undefined ? 0 : progress(block));
    });
    const chip = (block) => h("i", { "data-look": "series", "data-series": series(block) }, block);
    const more = queued.length - MOST_QUEUED;
    fill(waiting, h("span.csl-soft", "Blocks waiting"), queued.slice(0, MOST_QUEUED).map(chip), more > 0 && `+${count(more)}`, !queued.length && "none");
    const done = blocks.length - queued.length - running.length;
    fill(tally, `${count(queued.length)} waiting, ${count(running.length)} running, ${count(done)} done. The next block takes the first free place.`);
    set(now, "x", LEFT + time * scale - 0.75);
    set(future, "x", LEFT + time * scale);
    // A faded bar is nearly the colour of the page, so its number takes the colour of text.
    for (const name of names) set(name, "data-look", name.getAttribute("x") > LEFT + time * scale ? "plain" : "ink");
  }

  function drawSchedule() {
    const used = Math.min(plan.sms, blocks.length);
    const rows = used * slots;
    const height = Math.min(24, 300 / rows);
    const [bottom, right] = [rows * height, room() - 6];
    scale = (right - LEFT) / plan.axis;
    const tracks = range(used).map((sm) => [
      rect("empty", LEFT, sm * slots * height, right - LEFT, slots * height - (height > 4 ? 2 : 0)),
      sm % Math.ceil(13 / (slots * height)) === 0 && label(LEFT - 6, Math.max((sm + 0.5) * slots * height - 1, 5), `SM ${sm}`, "end"),
    ]);
    names = [];
    const bars = blocks.map((block) => {
      const [x, y, width] = [LEFT + plan.starts[block] * scale, plan.rows[block] * height, durations[block] * scale];
      const bar = rect("series", x, y, width - Math.min(2, width / 8), height - Math.min(2, height / 6), svg("title", `block ${block}`));
      bar.dataset.series = series(block);
      if (width > 7 * String(block).length + 4 && height > 11) names.push(label(x + width / 2 - 1, y + height / 2 - 1, block));
      return bar;
    });
    const axis = [label(LEFT, bottom + 10, "0", "start"), label((LEFT + right) / 2, bottom + 10, room() < 360 ? "time →" : `time, where ${data.equal ? "a" : "an average"} block takes 1 →`), label(right, bottom + 10, rounded(plan.axis), "end")];
    for (const shape of [future, now]) set(shape, "height", bottom);
    set(future, "width", room());
    const drawing = chart(room(), bottom + 18, "When each block runs on each SM", tracks, bars, future, names, now, axis);
    onDrag(drawing, (event) => controls.jump(Math.round((TICKS * (pointAt(drawing, event).x - LEFT)) / scale / plan.end)));
    fill(picture, drawing);
  }

  function choose(sms) {
    plan = plans.find((each) => each.sms === sms);
    places = range(sms * slots).map(() => h("i"));
    set(gpu, "data-small", sms * slots > 32);
    const box = (sm) => h("div", { title: `SM ${sm}` }, h("span", `SM ${sm}`), h("div", places.slice(sm * slots, (sm + 1) * slots)));
    fill(gpu, range(sms).map(box));
    const unused = sms - Math.min(sms, blocks.length);
    fill(
      figures,
      figure(rounded(plan.end), `${data.equal ? "wave" : "unit"}${plan.end === 1 ? "" : "s"}${data.equal ? "" : " of time"}`),
      figure(`${rounded(plans[0].end / plan.end)}×`, "as fast as on 1 SM"),
      unused > 0 && figure(plural(unused, "SM"), "with no block to run"),
    );
    drawSchedule();
    show(tick);
  }

  const sms = slider("SMs", plans.map((each) => each.sms), data.sms, choose);
  const note = `A model: each SM here holds ${plural(slots, "block")} at a time, and CUDA promises no order.`;
  fill(
    root,
    header(data.title, h("span.csl-soft", "The same kernel, on a GPU of any size")),
    h("div.csl-row", sms.el),
    figures,
    h("div.csl-row.csl-controls", controls.el),
    waiting,
    gpu,
    tally,
    picture,
    h("div.csl-hint", note),
  );
  choose(data.sms);
}
