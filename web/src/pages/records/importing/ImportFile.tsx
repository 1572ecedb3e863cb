import { useQuery } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { useAction } from "../../../api/hooks";
import { useCan, useMe } from "../../../shell/me";
import { typedIn } from "../../../ui/Ask";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Input, Select, Tick } from "../../../ui/inputs";
import { Loading, Notice } from "../../../ui/Page";
import { fieldOf, type Kind } from "../kinds";
import { pluralOf } from "../stored";
import { Columns, FirstRows, NamedColumn } from "./Mapping";
import { Outcome } from "./Outcome";
import { type Preview, preview, type Reading, store } from "./requests";

export function ImportFile({ kind }: { kind: Kind }) {
  const [isOpen, setOpen] = useState(false);
  const isLimited = !!useMe().data?.locations;
  if (!useCan("edit_records") || isLimited) return null;
  return (
    <>
      <Button icon={Upload} onClick={() => setOpen(true)}>
        Import
      </Button>
      {isOpen && <Importing kind={kind} onClose={() => setOpen(false)} />}
    </>
  );
}

function Importing({ kind, onClose }: { kind: Kind; onClose: () => void }) {
  const [{ file, turn }, setChosen] = useState<{ file?: File; turn: number }>({ turn: 0 });
  const [reading, setReading] = useState<Reading>({ map: {} });
  // The last one that worked, so that a mapping which is refused can be changed back.
  const [known, setKnown] = useState<Preview>();
  const previewed = useQuery({
    queryKey: ["import", useId(), turn, reading],
    queryFn: ({ signal }) => preview(kind.name, file as File, reading, signal),
    enabled: !!file,
    staleTime: "static",
    gcTime: 0,
  });
  if (previewed.data && previewed.data !== known) setKnown(previewed.data);
  const storing = useAction(
    (form: FormData) => store(kind.name, file as File, reading, form.has("starts"), typedIn(form)("segment")),
    { quiet: true },
  );
  const onMap = (heading: string, target: string) =>
    setReading({ ...reading, map: { ...reading.map, [heading]: target } });
  function choose(next?: File) {
    setChosen({ file: next, turn: turn + 1 });
    setReading({ ...reading, map: {} });
    setKnown(undefined);
  }
  const error = previewed.error ?? storing.error;
  return (
    <Dialog title={`Import ${pluralOf(kind.name).toLowerCase()}`} wide onClose={onClose}>
      {storing.data ? (
        <div className="stack">
          <Outcome report={storing.data} />
          <footer className="row end">
            <Button autoFocus onClick={onClose}>
              Done
            </Button>
          </footer>
        </div>
      ) : (
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            storing.mutate(new FormData(event.currentTarget));
          }}
        >
          <Input
            label="File"
            type="file"
            accept=".csv,.tsv,.txt,.xlsx"
            hint="CSV or Excel, with a row of headings. You see a preview before anything is stored."
            onChange={(event) => choose(event.target.files?.[0])}
          />
          {file && <Options kind={kind} onChange={(part) => setReading({ ...reading, ...part })} />}
          {error && <Notice tone="bad">{error.message}</Notice>}
          {known ? (
            <Columns kind={kind} preview={known} chosen={reading.map} onMap={onMap} />
          ) : (
            previewed.error && <NamedColumn kind={kind} onMap={onMap} />
          )}
          {previewed.error && Object.keys(reading.map).length > 0 && (
            <div>
              <Button onClick={() => setReading({ ...reading, map: {} })}>Undo my mapping</Button>
            </div>
          )}
          {previewed.isFetching && <Loading />}
          {previewed.data && <FirstRows preview={previewed.data} />}
          {known && kind.name === "contact" && (
            <Input label="Add everyone to a segment" name="segment" hint="Optional. It is made if need be." />
          )}
          {known && <Tick label="Let this import start automations" name="starts" />}
          <footer className="row end">
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" kind="primary" disabled={!previewed.data} busy={storing.isPending}>
              {storing.isPending ? "Importing…" : "Import"}
            </Button>
          </footer>
        </form>
      )}
    </Dialog>
  );
}

function Options({ kind, onChange }: { kind: Kind; onChange: (part: Partial<Reading>) => void }) {
  const set = (name: keyof Reading) => (event: { target: { value: string } }) =>
    onChange({ [name]: event.target.value || undefined });
  return (
    <details className="unfolding">
      <summary>How to read the file</summary>
      <div className="two-up">
        <Select
          label="Encoding"
          options={[
            ["", "UTF-8"],
            ["cp1252", "Windows (cp1252)"],
            ["utf-16", "UTF-16"],
          ]}
          onChange={set("encoding")}
        />
        <Input label="Sheet" placeholder="If there are several" onBlur={set("sheet")} onKeyDown={leaveOnEnter} />
        {kind.name !== "contact" && (
          <>
            <Select
              label="3/4/2027 is"
              options={[
                ["", "As the file shows"],
                ["dmy", "3 April"],
                ["mdy", "March 4"],
              ]}
              onChange={set("dates")}
            />
            <Select
              label="Decimal mark"
              options={[
                ["", "As the file shows"],
                [".", "Point"],
                [",", "Comma"],
              ]}
              onChange={set("decimal")}
            />
          </>
        )}
        {fieldOf(kind, "currency") && (
          <Input
            label="Currency, if a row has none"
            placeholder="USD"
            onBlur={set("currency")}
            onKeyDown={leaveOnEnter}
          />
        )}
      </div>
    </details>
  );
}

/** Enter would import the file before the value has been previewed. */
function leaveOnEnter(event: KeyboardEvent<HTMLInputElement>) {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.currentTarget.blur();
}
