import { useGet } from "../../api/hooks";

export interface Location {
  id: string;
  name?: string;
  timezone?: string;
}

export function useLocations() {
  const all = (useGet("/locations", { query: { limit: 200 } }).data?.data ?? []) as unknown as Location[];
  const nameOf = (id: string) => all.find((location) => location.id === id)?.name ?? id;
  return { all, nameOf, namesOf: (ids?: string[] | null) => ids?.map(nameOf).join(", ") ?? "All" };
}
