import { useInfiniteQuery } from "@tanstack/react-query";
import { api, type Options } from "../../api/client";

const time = (at: string | null) => (at ? Date.parse(at) : 0);

/** Pages can overlap, so they are merged. What is held comes first. */
export function useUpcoming(query: Options<"get", "/upcoming">["query"]) {
  return useInfiniteQuery({
    queryKey: ["/upcoming", query, "merged"],
    queryFn: ({ pageParam, signal }) => api.get("/upcoming", { query: { ...query, cursor: pageParam }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next ?? undefined,
    refetchInterval: 15_000,
    select: ({ pages }) => ({
      entries: [...new Map(pages.flatMap((page) => page.data).map((entry) => [entry.id, entry])).values()].sort(
        (one, other) => time(one.at) - time(other.at),
      ),
      schedules: pages.flatMap((page) => page.schedules),
      unfollowed: [...new Map(pages.flatMap((page) => page.unfollowed).map((run) => [run.run_id, run])).values()],
    }),
  });
}
