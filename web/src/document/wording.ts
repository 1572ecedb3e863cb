import { isLosslessNumber } from "../api/json";
import { words } from "../ui/values";
import { type Config, isObject } from "./types";

const PATH = /[A-Za-z_]\w*(?:\??\.\w+)*/g;
const RULES = new Map(
  Object.entries({
    eq: "is",
    neq: "is not",
    gt: "is over",
    gte: "is at least",
    lt: "is under",
    lte: "is at most",
    not_contains: "does not contain",
  }),
);
const SIGNS = new Map(
  Object.entries({
    "==": "is",
    "!=": "is not",
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
    "&&": "and",
    "||": "or",
  }),
);

/** `lookup.outputs.amountDue` as "amount due". */
function fieldInWords(path: string): string {
  const own = path.replace(/^.*\b(?:outputs?|inputs?|properties)\??\.|^(?:trigger|event|vars)\./, "");
  return words(own.replaceAll("?", "")).replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
}

/** A text or a number on one line, with each reference as the name of what it reads. Anything else is empty. */
export function plain(value: unknown): string {
  if (!["string", "number", "boolean"].includes(typeof value) && !isLosslessNumber(value)) return "";
  return String(value)
    .slice(0, 500)
    .replace(/\{\{+(.*?)\}\}+/gs, (_, inside: string) => {
      const paths = inside.match(PATH) ?? [];
      return `[${fieldInWords(paths.find((path) => path.includes(".")) ?? paths[0] ?? "value")}]`;
    })
    .replace(/\s+/g, " ")
    .trim();
}

export function durationInWords(duration: unknown, unit?: unknown): string {
  return `${plain(duration)} ${plain(unit)}`.trim().replace(/^1 (\w{2,})s$/, "1 $1");
}

function expressionInWords(text: string): string {
  return text
    .slice(0, 500)
    .replace(/\{\{\s*|\s*\}\}/g, "")
    .replace(/"[^"]*"|'[^']*'|[=!]=\s*(?:nil|null)\b|[=!<>]=|&&|\|\||[<>!]|[A-Za-z_]\w*(?:\??\.\w+)*/g, (token) => {
      if (/^["']/.test(token)) return token;
      if (/^[=!]=\s*n/.test(token)) return token.startsWith("=") ? " is empty" : " is set";
      if (token === "!") return "not ";
      return SIGNS.has(token) ? ` ${SIGNS.get(token)} ` : fieldInWords(token);
    })
    .replace(/\s+/g, " ")
    .trim();
}

/** The condition of a config or a connection, in any of its forms. Empty if it has none. */
export function conditionInWords(holder: Config, isInner = false): string {
  const joined = (parts: string[], by: string) =>
    isInner && parts.length > 1 ? `(${parts.join(by)})` : parts.join(by);
  const { condition, rules } = holder;
  if (typeof condition === "string" || typeof condition === "boolean") return expressionInWords(String(condition));
  if (isObject(condition) && Array.isArray(condition.expressions)) {
    const parts = condition.expressions.map((one) => conditionInWords({ condition: one }, true));
    if (condition.operator === "not")
      return joined(
        parts.map((part) => `not ${part}`),
        " and ",
      );
    return joined(parts, condition.operator === "or" ? " or " : " and ");
  }
  if (isObject(condition)) return conditionInWords(condition, isInner);
  if (Array.isArray(rules)) {
    const parts = rules.filter(isObject).map((rule) => conditionInWords(rule, true));
    return joined(parts, holder.match === "any" ? " or " : " and ");
  }
  if (typeof holder.field !== "string") return "";
  const operator = plain(holder.operator);
  const value = Array.isArray(holder.value) ? holder.value.map(plain).join(", ") : plain(holder.value);
  return `${fieldInWords(holder.field)} ${RULES.get(operator) ?? operator.replaceAll("_", " ")} ${value}`.trim();
}

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** The common schedules in words. The rest are only named, which is better than describing them wrongly. */
export function scheduleInWords(schedule: unknown): string {
  const { interval, calendar } = isObject(schedule) ? schedule : ({} as Config);
  if (isObject(interval)) return `Every ${plain(interval.every).replace(/^1 /, "")}`;
  if (!isObject(calendar)) return "";
  const { hour = 0, minute = 0, dayOfWeek, dayOfMonth, month, year, comment } = calendar;
  const other = plain(comment) || "At set times";
  if (typeof hour !== "number" || typeof minute !== "number" || month || year || (dayOfWeek && dayOfMonth))
    return other;
  const at = `at ${String(hour).padStart(2, "0")}:${String(minute).padStart(2, "0")}`;
  const days = [dayOfWeek ?? dayOfMonth ?? []].flat();
  const [range] = days;
  if (days.length === 0) return `Every day ${at}`;
  if (days.every((day) => typeof day === "number"))
    return dayOfWeek
      ? `${days.map((day) => `${DAYS[day - 1]}s`).join(", ")} ${at}`
      : `Monthly on day ${days.join(", ")} ${at}`;
  const isWeekdays =
    dayOfWeek && days.length === 1 && isObject(range) && range.start === 1 && range.end === 5 && !range.step;
  return isWeekdays ? `Weekdays ${at}` : other;
}
