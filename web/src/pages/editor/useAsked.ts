import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type Answer, type Route, request } from "../../api/client";
import { toJson } from "../../api/json";
import { useSettled } from "../../ui/useSettled";

/** The server's answer about something that is being typed. The last answer stays until the next has come. */
export function useAsked<R extends Route<"post">>(route: R, value: unknown, query?: Record<string, unknown>) {
  const body = useSettled(toJson(value));
  return useQuery({
    queryKey: [route, query, body],
    queryFn: ({ signal }) => request("post", route, { body, query, signal }) as Promise<Answer<"post", R>>,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
}
