import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, type Schemas } from "../../api/client";
import "./history.css";

const MOST_AT_ONCE = 50;

export interface Subjects {
  contact_id?: string | null;
  account_id?: string | null;
}

let gathering: { asked: Subjects[]; answer: Promise<Schemas["CustomerNames"]> } | undefined;

/** The rows that are drawn together share one request. */
function namesOf(subjects: Subjects) {
  if (!gathering || gathering.asked.length === MOST_AT_ONCE) {
    const asked: Subjects[] = [];
    const answer = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (gathering?.asked === asked) gathering = undefined;
      const ids = (name: keyof Subjects) => asked.flatMap((each) => each[name] ?? []);
      return api.get("/customer-names", { query: { contact: ids("contact_id"), account: ids("account_id") } });
    });
    gathering = { asked, answer };
  }
  gathering.asked.push(subjects);
  return gathering.answer;
}

/** The contact by name, or else the account. */
export function Customer({ of: { contact_id, account_id } }: { of: Subjects }) {
  const names = useQuery({
    queryKey: ["/customer-names", contact_id, account_id],
    queryFn: () => namesOf({ contact_id, account_id }),
    enabled: Boolean(contact_id || account_id),
    staleTime: 60_000,
  });
  const [kind, id] = contact_id ? (["contacts", contact_id] as const) : (["accounts", account_id] as const);
  if (!id || names.isPending) return null;
  const known = names.data?.[kind] ?? {};
  if (!Object.hasOwn(known, id)) return <span className="quiet">{id}</span>;
  return (
    <Link className="customer" href={`/${kind}/${encodeURIComponent(id)}`}>
      {known[id]}
    </Link>
  );
}
