import { exactNumber, isLosslessNumber } from "../api/json";

export type Values = Record<string, unknown>;

export const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

export const isValues = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isLosslessNumber(value);
export const isScalar = (value: unknown) => !isValues(value) && !Array.isArray(value);
export const valuesOf = (value: unknown): Values => (isValues(value) ? value : {});
export const hasReference = (value: unknown) => typeof value === "string" && value.includes("{{");

/** What is not a number stays as typed, and the server says what is wrong with it. */
export const numberOf = (text: string) => (NUMBER.test(text.trim()) ? exactNumber(text.trim()) : text);
export const scalarOf = (text: string) => (text === "true" || text === "false" ? text === "true" : numberOf(text));

/** Fields keep their order, and one that becomes undefined is removed. */
export const changed = <T extends Values>(values: T, changes: Values) =>
  Object.fromEntries(Object.entries({ ...values, ...changes }).filter(([, value]) => value !== undefined)) as T;
