import { useGet } from "../api/hooks";

type Permission = "read" | "send_events" | "edit_records" | "manage_automations" | "administer";

export const useMe = () => useGet("/me");

/** For leaving out what the server would refuse. */
export function useCan(permission: Permission): boolean {
  return (useMe().data?.permissions as string[] | undefined)?.includes(permission) ?? false;
}
