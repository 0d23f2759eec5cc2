// What one warp's read of x[offset + stride * lane] costs. The simulator has tried every pattern.

import { chartWidth, choice, fill, h, header, range, slider } from "./dom.js";
import { LANES } from "./recording.js";
import { requestDiagram, verdict } from "./wiring.js";
import { numbers } from "./words.js";

const SPACES = { global: "From global memory", shared: "From shared memory" };

export function mount(root, data) {
  const pattern = { stride: data.stride, offset: data.offset, itemsize: data.itemsize };
  const [formula, diagrams] = [h("div.csl-formula"), h("div.csl-diagrams", { "aria-live": "polite" })];
  const width = chartWidth(diagrams, () => draw());

  function draw(change) {
    const { stride, offset, itemsize } = Object.assign(pattern, change);
    const elements = LANES.map((lane) => offset + stride * lane);
    const offsets = elements.map((element) => element * itemsize);
    const code = h("code", "x[", h("b", offset), " + ", h("b", stride), " * lane]");
    fill(formula, code, h("span.csl-soft", ` reads element${stride ? "s" : ""} ${numbers(elements)}`));
    const parts = data.spaces.map((space) => {
      const column = Object.keys(SPACES).indexOf(space);
      const cost = data.costs[itemsize][stride][offset][column];
      const conflicts = cost > data.costs[itemsize][1][0][column];
      const request = { space, kind: "load", lanes: LANES, offsets, size: itemsize, cost, conflicts };
      const sentence = h("div.csl-row", h("span.csl-space", SPACES[space]), h("span.csl-verdict", verdict(request)));
      return h("div.csl-request", { "data-space": space }, sentence, requestDiagram(request, width()));
    });
    fill(diagrams, parts);
  }

  const table = data.costs[data.itemsize];
  const sizes = choice("Element type", [[4, "float32"], [8, "float64"]], data.itemsize, (itemsize) => draw({ itemsize }));
  fill(
    root,
    header("One warp, one read", sizes.el),
    h(
      "div.csl-row",
      slider("Stride", range(table.length), data.stride, (stride) => draw({ stride })).el,
      slider("Offset", range(table[0].length), data.offset, (offset) => draw({ offset })).el,
    ),
    formula,
    diagrams,
  );
  draw();
}
