import { type Catalog, type CatalogStep, stepKind } from "../../api/catalog";
import {
  allSteps,
  type Config,
  configOf,
  type Document,
  freshKey,
  isTrigger,
  type Step,
  typeTitle,
} from "../../document";
import { type Choice, Picker } from "../../forms/Picker";
import { Prose } from "../../forms/Prose";
import { words } from "../../ui/values";
import { type StepKinds, useEditing } from "./editing";

const AREAS: Record<string, string> = {
  messaging: "Messages",
  flow: "Waiting and branching",
  billing: "Billing",
  audience: "Contacts",
  fieldwork: "Office and field work",
  crm: "CRM",
  data: "Data and web requests",
};
const OTHER_EVENT = "other event";

function stepChoices(kinds: CatalogStep[]): Choice[] {
  const order = (kind: CatalogStep) => Object.keys(AREAS).indexOf(kind.area) >>> 0;
  return kinds
    .map((kind) => (kind.name === "send_sms" ? { ...kind, area: "messaging" } : kind))
    .toSorted((a, b) => order(a) - order(b))
    .map(({ name, area, description }) => ({
      id: name,
      group: AREAS[area] ?? words(area),
      label: typeTitle(name),
      note: <Prose text={description} />,
      terms: description,
    }));
}

function eventChoices({ events }: Catalog): Choice[] {
  const groupOf = (name: string) => (name.includes(".") ? words(name.split(".")[0] ?? "") : "Billing and sales");
  return events
    .toSorted((a, b) => Number(a.name.includes(".")) - Number(b.name.includes(".")))
    .map(({ name, description }) => ({
      id: name,
      group: groupOf(name),
      label: words(name),
      note: <Prose text={description} />,
      terms: description,
    }));
}

function triggerChoices(catalog: Catalog): Choice[] {
  const group = "Ways to start";
  const kinds = catalog.triggers.map(({ name, description }) => ({
    id: name,
    group,
    label: words(name),
    note: name === "manual" ? "Starts only when someone runs it." : <Prose text={description} />,
  }));
  return [
    { id: "schedule", group, label: "On a schedule", note: "Daily, weekly, monthly or at an interval." },
    { id: OTHER_EVENT, group, label: "An event of your own", note: "Any name that your systems send." },
    ...eventChoices(catalog),
    ...kinds.map((kind) => ({ ...kind, group: "From outside" })),
  ];
}

function triggerConfig(catalog: Catalog, id: string): Config {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (id === "schedule") return { schedule: { calendar: { hour: 9, minute: 0 } }, timezone };
  if (catalog.triggers.some((kind) => kind.name === id)) return { [id]: {} };
  return { event_name: id === OTHER_EVENT ? "" : id };
}

/** A required id is filled in where every trigger brings one of that name. */
function startingConfig(catalog: Catalog, document: Document, type: string): Config {
  const events = allSteps(document)
    .filter(isTrigger)
    .map((trigger) => catalog.events.find((event) => event.name === configOf(trigger).event_name));
  const isBrought = (name: string) =>
    events.length > 0 && events.every((event) => event?.fields.some((field) => field.name === name));
  const ids = stepKind(catalog, type)?.fields.filter((f) => f.required && f.name.endsWith("Id") && isBrought(f.name));
  return Object.fromEntries((ids ?? []).map(({ name }) => [name, `{{trigger.${name}}}`]));
}

interface Props {
  among: StepKinds;
  onPick: (step: Step) => void;
  onClose: () => void;
}

export function StepPicker({ among, onPick, onClose }: Props) {
  const { catalog, document } = useEditing();
  const isForTrigger = among === "triggers";
  const controls = among === "steps" ? catalog.controls.filter((kind) => kind.name !== "trigger") : [];
  const kinds = [...catalog.actions, ...controls].filter((kind) => kind.by_location || document.location == null);

  function make(id: string): Step {
    const type = isForTrigger ? "trigger" : id;
    const config = isForTrigger ? triggerConfig(catalog, id) : startingConfig(catalog, document, id);
    return { key: freshKey(document, type), type, config };
  }

  return (
    <Picker
      title={isForTrigger ? "What starts it?" : "Add a step"}
      choices={isForTrigger ? triggerChoices(catalog) : stepChoices(kinds)}
      onPick={(id) => onPick(make(id))}
      onClose={onClose}
    />
  );
}
