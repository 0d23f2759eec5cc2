// Elements and controls. Strings always become text nodes, so users' text is never markup.

function build(element, classes, rest) {
  const [first] = rest;
  const given = first?.constructor === Object;
  if (classes.length) element.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(given ? first : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, given ? rest.slice(1) : rest);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

// h("button.csl-wide", { onclick }, "Play")
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

// Calls `act` with an element's width whenever that changes, while it is in sight.
export function onResize(element, act) {
  let known = 0;
  const measure = () => {
    const width = element.clientWidth;
    if (width && width !== known) act((known = width));
  };
  new ResizeObserver(() => requestAnimationFrame(measure)).observe(element);
}

// A chart grows with a wide page. In a narrow one it is drawn again, so that its text never shrinks.
const CHART_WIDTH = 660;

// Gives a function that says how wide a chart in this element should be.
export function chartWidth(element, redraw) {
  let width = CHART_WIDTH;
  onResize(element, (room) => {
    const before = width;
    width = Math.min(room, CHART_WIDTH);
    if (width !== before) redraw();
  });
  return () => width;
}

export function chart(width, height, label, ...children) {
  const box = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label };
  return svg("svg.csl-chart", box, children);
}

export function rect(look, x, y, width, height, ...children) {
  const rx = Math.min(2.5, width / 3, height / 3);
  return svg("rect", { "data-look": look, x, y, width, height, rx }, children);
}

export function label(x, y, text, anchor = "middle", look = null) {
  return svg("text", { x, y, "text-anchor": anchor, "data-look": look }, text);
}

// Where a pointer is, in a chart's own units.
export function pointAt(element, event) {
  const point = new DOMPoint(event.clientX, event.clientY);
  return point.matrixTransform(element.getScreenCTM().inverse());
}

// Calls `act` when the pointer is pressed, and while it is dragged.
export function onDrag(element, act) {
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    act(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) act(event);
  });
}

// Setting an attribute to the value that it has would still cost a style recalculation.
export function set(element, name, value) {
  if (value == null || value === false) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

export function range(count, start = 0) {
  return Array.from({ length: count }, (_, k) => start + k);
}

export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

export function header(title, ...rest) {
  return h("div.csl-header", h("span.csl-title", title), rest);
}

export function figure(value, caption) {
  return h("span.csl-figure", h("b", value), " ", caption);
}

// `entries` gives each look's meaning, or false for a look that does not occur.
export function legend(entries) {
  const key = ([look, text]) => text && h("span", h("i", { "data-look": look }), text);
  return h("div.csl-legend", Object.entries(entries).map(key));
}

// Shown while Python is asked for something. The style sheet holds the advice back for a while.
export function pending(text) {
  return [text, h("span.csl-late", " It waits for any cell that is running.")];
}

// What stands between backticks is code.
export function prose(text) {
  return text.split("`").map((piece, k) => (k % 2 ? h("code", piece) : piece));
}

// A slider over any list of values.
export function slider(name, values, value, onchange, show = String) {
  const output = h("b", show(value));
  const input = h("input", {
    type: "range",
    max: values.length - 1,
    "aria-label": name,
    oninput() {
      onchange(select(values[input.valueAsNumber]));
    },
  });
  function select(chosen) {
    input.value = values.indexOf(chosen);
    set(input, "aria-valuetext", (output.textContent = show(chosen)));
    return chosen;
  }
  select(value);
  return { el: h("label.csl-slider", h("span", name), input, output), select };
}

// A row of buttons of which one is chosen. `choices` holds [value, text] pairs.
export function choice(name, choices, value, onchange) {
  const buttons = choices.map(([key, text]) =>
    h("button", { onclick: () => onchange(select(key)) }, text),
  );
  function select(key) {
    buttons.forEach((button, k) => set(button, "aria-pressed", String(choices[k][0] === key)));
    return key;
  }
  select(value);
  return { el: h("span.csl-choice", { role: "group", "aria-label": name }, buttons), select };
}

// A whole number for each of the first `rank` axes. They count once typing has paused, since in
// JupyterLab Enter does not commit them. `onrefuse` is told what is wrong with one.
export function axisInputs(name, values, rank, { least, most = [] }, onchange, onrefuse) {
  let timer;
  const fit = (input, text) => input.style.setProperty("--digits", `${Math.max(String(text).length, 3)}ch`);
  function commit() {
    const bad = inputs.find((input) => !input.checkValidity());
    if (!bad) return onchange(values.map((value, k) => inputs[k]?.valueAsNumber ?? value));
    const allowed = bad.max ? `from ${least} to ${bad.max}` : `from ${least} up`;
    onrefuse(`${bad.ariaLabel} must be a whole number ${allowed}${bad.value && `, not ${bad.value}`}.`);
  }
  const inputs = range(rank).map((axis) => {
    const input = h("input.csl-number", {
      type: "number",
      min: least,
      max: most[axis],
      required: "",
      value: values[axis],
      "aria-label": `${name}.${"xyz"[axis]}`,
      oninput() {
        if (input.value.length >= input.max.length) fit(input, input.value);
        clearTimeout(timer);
        timer = setTimeout(commit, 200);
      },
    });
    fit(input, most[axis] ?? values[axis]);
    return input;
  });
  return inputs;
}

// Scrolls a box, and never the page, until a child shows.
export function reveal(box, child) {
  const [outer, inner] = [box, child].map((element) => element.getBoundingClientRect());
  const margin = Math.min(40, outer.height / 4);
  if (inner.top < outer.top + margin) box.scrollTop -= outer.top + margin - inner.top;
  else if (inner.bottom > outer.bottom - margin) {
    box.scrollTop += inner.bottom - outer.bottom + margin;
  }
}
