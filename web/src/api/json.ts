import { LosslessNumber, parse, stringify } from "lossless-json";

export { isLosslessNumber } from "lossless-json";

/** A number that JavaScript would round or respell, such as a long id or 120.50, keeps its digits. */
export function exactNumber(digits: string): number | LosslessNumber {
  return String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits);
}

export const parseJson = (text: string): unknown => parse(text, null, exactNumber);
export const toJson = (value: unknown, indent?: number): string => stringify(value, null, indent) ?? "null";
