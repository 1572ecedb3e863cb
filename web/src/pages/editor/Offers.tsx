import { createContext, type ReactNode, use } from "react";
import type { Schemas } from "../../api/client";
import { type Document, findStep, stepTitle } from "../../document";
import { References } from "../../forms/TextInput";
import { words } from "../../ui/values";
import { useEditing } from "./editing";
import { useAsked } from "./useAsked";

export type Offer = Schemas["Offer"] & { group: string; label: string };

const OffersContext = createContext<Offer[] | undefined>(undefined);
/** Undefined until the server has answered. */
export const useOffers = () => use(OffersContext);

const GROUPS: Record<string, string> = {
  trigger: "From the trigger",
  event: "From the event that arrives",
  loop: "This loop",
  variable: "Variables",
  link: "Links for answering",
  email: "The latest email",
};
const TYPES: Record<string, string> = {
  string: "Text",
  boolean: "Yes or no",
  array: "List",
  object: "Fields",
  any: "",
};

function groupOf({ origin, owner }: Schemas["Offer"], document: Document) {
  const step = origin === "step" && findStep(document, owner);
  return step ? `${stepTitle(step)} (${owner})` : (GROUPS[origin] ?? words(owner));
}

/** Gives the forms inside it what can be read at this step, or with no step, in `exit_on`. */
export function Offers({ step, event, children }: { step?: string; event?: string; children: ReactNode }) {
  const { document } = useEditing();
  const offers = useAsked("/drafts/references", document, { step, event }).data?.data.map((offer) => ({
    ...offer,
    group: groupOf(offer, document),
    label: words(["record", "email"].includes(offer.origin) ? offer.path : offer.name),
  }));
  const choices = (offers ?? []).map(({ expression, group, label, type, description }) => {
    const note = [TYPES[type] ?? "Number", description.replaceAll("`", "")].filter(Boolean).join(" · ");
    return { id: expression, group, label, note };
  });
  return (
    <OffersContext value={offers}>
      <References value={choices}>{children}</References>
    </OffersContext>
  );
}
