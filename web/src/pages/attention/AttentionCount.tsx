import { useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "../../api/client";
import { Badge } from "../../ui/values";

export const useAttention = (everyMs: number) =>
  useQuery({ queryKey: ["/attention"], queryFn: () => api.get("/attention"), refetchInterval: everyMs });

export function totalOf({
  failures,
  unknown_outcomes,
  questions,
  brakes = [],
  connections = [],
  alerts = [],
}: Schemas["Attention"]) {
  return failures + unknown_outcomes + questions + brakes.length + connections.length + alerts.length;
}

export function AttentionCount() {
  const { data } = useAttention(20_000);
  const total = data ? totalOf(data) : 0;
  return total > 0 && <Badge tone="warn">{total > 99 ? "99+" : total}</Badge>;
}
