import type { OperationRequestBodyContent, PathsWithMethod, SuccessResponseJSON } from "openapi-typescript-helpers";
import type { components, paths } from "./generated";
import { parseJson, toJson } from "./json";

const PREFIX = "/api/v1";

export type Schemas = components["schemas"];
type Method = "get" | "post" | "put" | "patch" | "delete";
type Unprefixed<Path> = Path extends `${typeof PREFIX}${infer Rest}` ? Rest : never;
export type Route<M extends Method> = Unprefixed<PathsWithMethod<paths, M>>;
type Operation<M extends Method, R extends string> = NonNullable<paths[`${typeof PREFIX}${R}` & keyof paths][M]>;
export type Answer<M extends Method, R extends string> =
  Operation<M, R> extends infer O extends Record<string, unknown> | object
    ? SuccessResponseJSON<O & Record<string, unknown>>
    : never;
export type Options<M extends Method, R extends string> = (Operation<M, R> extends { parameters: infer P }
  ? Pick<P, keyof P & ("path" | "query")>
  : unknown) & {
  /** Text and files are sent as they are, and anything else as JSON. */
  body?: OperationRequestBodyContent<Operation<M, R>> | Record<string, unknown> | string | Blob;
  signal?: AbortSignal;
};

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Schemas["DocumentProblem"][] = [],
  ) {
    super(message);
  }
}

/** For a request's `catch`: what does not exist gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}

interface Given {
  path?: Record<string, unknown>;
  query?: Record<string, unknown>;
  body?: unknown;
  signal?: AbortSignal;
}

export function urlOf(route: string, { path, query }: Given = {}): string {
  const pairs = Object.entries(query ?? {}).flatMap(([name, value]) =>
    [value].flat().flatMap((each) => (each == null || each === "" ? [] : [[name, String(each)]])),
  );
  const filled = route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(path?.[name])));
  return PREFIX + filled + (pairs.length ? `?${new URLSearchParams(pairs)}` : "");
}

/** The response, for one that is streamed. Any refusal is thrown. */
export async function send(method: Method, route: string, given: Given = {}): Promise<Response> {
  const { body, signal } = given;
  const response = await fetch(urlOf(route, given), {
    method: method.toUpperCase(),
    headers: { "content-type": "application/json", "x-requested-with": "ensue" },
    body: body === undefined || typeof body === "string" || body instanceof Blob ? body : toJson(body),
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError("The server cannot be reached.", 0);
  });
  if (response.ok) return response;
  const problem: Partial<Schemas["Problem"]> = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `The server answered ${response.status}.`, response.status, problem.problems);
}

export const request = async (method: Method, route: string, given?: object) =>
  parseJson(await (await send(method, route, given)).text());

function caller<M extends Method>(method: M) {
  return async <R extends Route<M>>(route: R, options?: Options<M, R>) =>
    (await request(method, route, options)) as Answer<M, R>;
}

export const api = {
  get: caller("get"),
  post: caller("post"),
  put: caller("put"),
  patch: caller("patch"),
  delete: caller("delete"),
};
