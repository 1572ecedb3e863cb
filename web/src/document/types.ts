/** An automation as written (docs/document.md). It may be half done, and may hold fields that are not named here. */
export interface Document {
  name: string;
  description?: string | null;
  steps: Step[];
  connections?: Connection[] | null;
  [field: string]: unknown;
}

export type Config = Record<string, unknown>;

export interface Step {
  key: string;
  type: string;
  config?: Config | null;
  description?: string | null;
  on_error?: string | { call: string } | null;
  [field: string]: unknown;
}

export interface Connection {
  from: string;
  to: string;
  type?: string | null;
  [field: string]: unknown;
}

/** A list of steps: the top level (no owner), or an arm, a body or one of the `branches` of its owner. */
export interface ListRef {
  owner: string | null;
  name: string;
  branch?: number;
}

export interface ListPlace {
  list: ListRef;
  index: number;
}

/** In graph form: on a way out of a step. `connection` is the index of the connection that leads on from there. */
export interface ExitPlace {
  from: string;
  exit: string;
  connection?: number;
}

export type Place = ListPlace | ExitPlace;

export const TOP: ListRef = { owner: null, name: "steps" };
export const DEFAULT_EXIT = "default";

/** An edit that cannot be made. Its message is for the user. */
export class Refused extends Error {}

export const isObject = (value: unknown): value is Config =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

export const without = <T extends Config>(holder: T, ...names: string[]) =>
  Object.fromEntries(Object.entries(holder).filter(([name]) => !names.includes(name))) as T;
