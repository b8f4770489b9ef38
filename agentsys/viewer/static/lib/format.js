// Numbers as people read them.

const english = (options) => new Intl.NumberFormat("en", options).format;
const signed = english({
  style: "percent",
  maximumSignificantDigits: 3,
  signDisplay: "exceptZero",
});

export const count = english();
export const compact = english({ notation: "compact", maximumFractionDigits: 1 });
export const percent = english({ style: "percent" });

export const plural = (n, noun, nouns = `${noun}s`) => `${count(n)} ${n === 1 ? noun : nouns}`;

export function number(value, digits = 6) {
  if (typeof value !== "number") return value ?? "–";
  const rounded = Number(value.toPrecision(digits));
  const extreme = rounded !== 0 && (Math.abs(rounded) >= 1e9 || Math.abs(rounded) < 1e-4);
  return extreme ? rounded.toExponential() : String(rounded);
}

export const score = (value) => (value == null ? "failed" : number(value));

export function change(from, to) {
  const share = (to - from) / Math.abs(from);
  if (Math.abs(share) < 100) return signed(share);
  return `${to > from ? "+" : ""}${number(to - from, 3)}`;
}

export function dollars(usd) {
  const digits = usd > 0 && usd < 0.1 ? 4 : 2;
  return `$${usd.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function duration(seconds) {
  if (seconds < 59.5) return `${number(seconds, 2)}s`;
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 3600), "h"],
    [Math.floor(whole / 60) % 60, "m"],
    [whole % 60, "s"],
  ];
  return parts
    .slice(whole < 3600 ? 1 : 0)
    .slice(0, 2)
    .filter(([n]) => n)
    .map((part) => part.join(""))
    .join(" ");
}

export const bytes = (size) =>
  size < 1000
    ? `${size} B`
    : size < 1e6
      ? `${number(size / 1e3, 3)} kB`
      : `${number(size / 1e6, 3)} MB`;
