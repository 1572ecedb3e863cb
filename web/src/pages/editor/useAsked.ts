import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { type Answer, type Route, request } from "../../api/client";
import { toJson } from "../../api/json";

const SETTLE_MS = 250;

/** The server's answer about something that is being typed. The last answer stays until the next has come. */
export function useAsked<R extends Route<"post">>(route: R, value: unknown, query?: Record<string, unknown>) {
  const current = toJson(value);
  const [body, setBody] = useState(current);
  useEffect(() => {
    const timer = setTimeout(() => setBody(current), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [current]);
  return useQuery({
    queryKey: [route, query, body],
    queryFn: ({ signal }) => request("post", route, { body, query, signal }) as Promise<Answer<"post", R>>,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
}
