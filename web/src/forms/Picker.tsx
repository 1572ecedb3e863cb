import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Dialog } from "../ui/Dialog";
import { Empty } from "../ui/Page";
import "./forms.css";

export interface Choice {
  id: string;
  group: string;
  label: string;
  note?: ReactNode;
  /** Further words that find it. */
  terms?: string;
}

interface Props {
  title: string;
  choices: Choice[];
  onPick: (id: string) => void;
  onClose: () => void;
}

/** A searchable list in groups. Enter takes the best match, and the arrows move through the rest. */
export function Picker({ title, choices, onPick, onClose }: Props) {
  const [search, setSearch] = useState("");
  const terms = search.toLowerCase().split(/\s+/);
  const has = (text: string) => terms.every((term) => text.toLowerCase().includes(term));
  const found = [
    ...choices.filter((each) => has(each.label)),
    ...choices.filter((each) => !has(each.label) && has(`${each.label} ${each.group} ${each.id} ${each.terms ?? ""}`)),
  ];

  function move(event: KeyboardEvent<HTMLElement>) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stops = [...(event.currentTarget.closest(".picker")?.querySelectorAll<HTMLElement>("input, button") ?? [])];
    stops[stops.indexOf(event.currentTarget) + by]?.focus();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack picker">
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return move(event);
            event.preventDefault();
            if (found[0]) onPick(found[0].id);
          }}
        />
        <div className="picker-list">
          {[...new Set(found.map((each) => each.group))].map((group) => (
            <section key={group}>
              <h3 className="quiet">{group}</h3>
              {found
                .filter((each) => each.group === group)
                .map((each) => (
                  <button type="button" key={each.id} onClick={() => onPick(each.id)} onKeyDown={move}>
                    <strong>{each.label}</strong> <small className="quiet">{each.note}</small>
                  </button>
                ))}
            </section>
          ))}
          {!found.length && <Empty title="Nothing matches" />}
        </div>
      </div>
    </Dialog>
  );
}
