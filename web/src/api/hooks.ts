import { QueryCache, QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { toast } from "../ui/Toasts";
import { type Answer, ApiError, type Options, type Route, request } from "./client";

const LIVE_MS = 5000;

export const queries: QueryClient = new QueryClient({
  defaultOptions: { queries: { retry: (count, error) => count < 2 && !isRefusal(error), structuralSharing: false } },
  queryCache: new QueryCache({
    onError(error, query) {
      const hasSignedOut = error instanceof ApiError && error.status === 401 && query.queryKey[0] !== "/me";
      if (hasSignedOut) void queries.resetQueries({ queryKey: ["/me"] });
    },
  }),
});

const isRefusal = (error: Error) => error instanceof ApiError && error.status >= 400 && error.status < 500;

interface Reading {
  /** Read it again every few seconds. */
  live?: boolean;
  enabled?: boolean;
}

export function useGet<R extends Route<"get">>(route: R, options?: Options<"get", R>, { live, enabled }: Reading = {}) {
  return useQuery({
    queryKey: [route, options],
    queryFn: ({ signal }) => request("get", route, { ...options, signal }) as Promise<Answer<"get", R>>,
    refetchInterval: live && LIVE_MS,
    enabled,
  });
}

type RowOf<R extends string> = Answer<"get", R> extends { data: (infer Row)[] } ? Row : never;

/** A paged list, for `Table`. */
export function useList<R extends Route<"get">>(route: R, options?: Options<"get", R>, reading: Reading = {}) {
  return usePages<RowOf<R>>(route, options as never, reading);
}

function usePages<Row>(route: string, given: { query?: object } | undefined, { live, enabled }: Reading) {
  return useInfiniteQuery({
    queryKey: [route, given, "list"],
    queryFn: async ({ pageParam, signal }) => {
      const query = { ...given?.query, cursor: pageParam };
      const page = await request("get", route, { ...given, query, signal });
      return page as { data: Row[]; next?: string | null };
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next ?? undefined,
    select: (found) => found.pages.flatMap((page) => page.data),
    refetchInterval: live && LIVE_MS,
    enabled,
  });
}

interface Acting<Result> {
  /** What to say when it has worked. */
  done?: string | ((result: Result) => string);
  after?: (result: Result) => void;
  /** The caller shows the error itself, as a form does. */
  quiet?: boolean;
}

/** A change. Afterwards everything on the page is read again. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  { done, after, quiet }: Acting<Result> = {},
) {
  return useMutation({
    mutationFn: act,
    async onSuccess(result) {
      after?.(result);
      if (done) toast(typeof done === "string" ? done : done(result));
      await queries.invalidateQueries();
    },
    onError: (error) => quiet || toast(error.message, "bad"),
  });
}
