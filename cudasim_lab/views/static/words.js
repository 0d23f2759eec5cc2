// Numbers, indices and lists, as a student reads them.

export const UNSET = Symbol("never written");

export function count(number) {
  return number.toLocaleString("en-US");
}

// A count in at most five characters.
export function compact(number) {
  return number < 1e4 ? count(number) : number.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

export function plural(number, noun, nouns = `${noun}s`) {
  return `${count(number)} ${number === 1 ? noun : nouns}`;
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function rounded(number, digits = 3) {
  return String(Number(number.toPrecision(digits)));
}

export function seconds(time) {
  const [unit, scale] = time >= 1 ? ["s", 1] : time >= 1e-3 ? ["ms", 1e3] : ["µs", 1e6];
  return `${rounded(time * scale)} ${unit}`;
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), 3);
  return `${rounded(size / 1024 ** power, 4)} ${["bytes", "KiB", "MiB", "GiB"][power]}`;
}

// The fewest digits that tell a value from its neighbours in its own type.
export function exact(value, dtype) {
  if (value === UNSET) return "?";
  if (value === undefined) return "";
  if (dtype === "bool") return value ? "True" : "False";
  if (!dtype.startsWith("float")) return String(value);
  if (!Number.isFinite(value)) return value > 0 ? "inf" : value < 0 ? "-inf" : "nan";
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; dtype !== "float64" && digits <= 9; digits++) {
    if (Math.fround(rounded(value, digits)) === value) return rounded(value, digits);
  }
  return String(value);
}

// A value in about `room` characters.
export function brief(value, dtype, room) {
  let text = exact(value, dtype);
  for (let digits = room; text.length > room && digits > 0; digits--) {
    const forms = [rounded(Number(value), digits), Number(value).toExponential(digits - 1)];
    // A number that has lost digits must not look like a whole one that has not.
    const plain = forms[0].length <= room && Math.abs(Number(value)) < 10 ** digits;
    text = forms[plain ? 0 : 1].replace("e+", "e").replace(/^-?\d+$/, "≈$&");
  }
  return text;
}

export function list(items) {
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");
}

export function distinct(numbers) {
  return [...new Set(numbers)].sort((a, b) => (a < b ? -1 : 1));
}

// The difference between neighbours, if it is always the same.
export function spacing([first, second, ...rest]) {
  if (second === undefined) return 0;
  return rest.every((value, k) => value - (rest[k - 1] ?? second) === second - first) ? Number(second - first) : null;
}

function runs(sorted) {
  const starts = sorted.flatMap((value, k) => (k && Number(value - sorted[k - 1]) === 1 ? [] : [k]));
  return starts.map((start, k) => sorted.slice(start, starts[k + 1]));
}

// Such as "3", "0…31", "0, 8 … 248", "1, 4…9, 12" or "3, 7, 8 and 9 more".
export function numbers(all) {
  const sorted = distinct(all);
  if (sorted.length > 4 && spacing(sorted) > 1) return `${sorted[0]}, ${sorted[1]} … ${sorted.at(-1)}`;
  const parts = runs(sorted).map((run) => (run.length > 1 ? `${run[0]}…${run.at(-1)}` : String(run[0])));
  return parts.length <= 4 ? parts.join(", ") : `${sorted.slice(0, 3).join(", ")} and ${sorted.length - 3} more`;
}

// How many axes of a grid or block are in use.
export function rank(shape) {
  return shape[2] > 1 ? 3 : shape[1] > 1 ? 2 : 1;
}

export function product(shape) {
  return shape.reduce((a, b) => a * b, 1);
}

// blockIdx or threadIdx, where x varies fastest.
export function coordinates(number, [x, y]) {
  return [number % x, Math.floor(number / x) % y, Math.floor(number / (x * y))];
}

export function nameOf(number, shape) {
  const used = coordinates(number, shape).slice(0, rank(shape));
  return used.length > 1 ? `(${used.join(", ")})` : String(number);
}

// An element's indices, where the last varies fastest.
export function indices(element, shape) {
  return shape.map((length, axis) => Math.floor(element / product(shape.slice(axis + 1))) % length);
}

function indexed(array, axes, cpp) {
  return `\`${array.name}[${axes.join(cpp ? "][" : ", ") || "()"}]\``;
}

// One element, between backticks.
export function subscript(array, element, cpp) {
  return indexed(array, indices(element, array.shape), cpp);
}

// Distinct elements, as ranges if that names them all and no others.
export function places(array, elements, cpp) {
  const along = (axis) => distinct(elements.map((element) => indices(element, array.shape)[axis]));
  const axes = array.shape.map((_, axis) => along(axis));
  const flat = axes.length === 1;
  const even = (axis) => (flat && axis.length > 4 ? spacing(axis) !== null : runs(axis).length === 1);
  if (axes.every(even) && product(axes.map((axis) => axis.length)) === elements.length) {
    return indexed(array, axes.map(numbers), cpp);
  }
  const parts = flat ? runs(axes[0]) : distinct(elements).map((element) => [element]);
  if (parts.length > 3) return `${count(elements.length)} elements of \`${array.name}\``;
  return list(parts.map((part) => places(array, part, cpp)));
}
