import { MousePointerClick, Sparkles } from "lucide-react";
import { lazy, Suspense, useEffect, useMemo, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import type { Catalog } from "../../api/catalog";
import { AssistantPanel } from "../../assistant/AssistantPanel";
import { useAssistant } from "../../assistant/useAssistant";
import { useComments, withComments } from "../../comments/useComments";
import { findStep, type Step } from "../../document";
import { Button } from "../../ui/Button";
import { Empty, Loading, Notice, Page } from "../../ui/Page";
import { toast } from "../../ui/Toasts";
import { Badge } from "../../ui/values";
import { pageOf } from "../automations/shared";
import { Actions } from "./Actions";
import { DraftComments } from "./DraftComments";
import { type Editing, EditingContext, type StepKinds } from "./editing";
import { Guided } from "./Guided";
import { LeaveGuard } from "./LeaveGuard";
import { PathCondition } from "./PathCondition";
import { ProblemList } from "./ProblemList";
import { marksOf } from "./problems";
import { Settings } from "./Settings";
import { StepPanel } from "./StepPanel";
import { StepPicker } from "./StepPicker";
import type { Stored } from "./stored";
import { useAsked } from "./useAsked";
import { useDraft } from "./useDraft";
import { YamlView } from "./YamlView";

const GraphEditor = lazy(async () => ({ default: (await import("../../diagram/GraphEditor")).GraphEditor }));
const Review = lazy(() => import("../../assistant/Review"));

const VIEWS = { guided: "Guided", graph: "Graph", yaml: "YAML", settings: "Settings" };
const UNREADABLE = "The YAML cannot be read. Correct it first.";
const UNDECIDED = "Keep or undo the assistant’s change first.";

export function Editor({ catalog, opened }: { catalog: Catalog; opened: Stored }) {
  const draft = useDraft(opened);
  const { document, change, stored } = draft;
  const { name } = opened.document;
  const [search, setSearch] = useSearchParams();
  const view = Object.keys(VIEWS).find((each) => each === search.get("view")) ?? "guided";
  const [selected, setSelected] = useState(search.get("step"));
  const [picking, setPicking] = useState<{ insert: (step: Step) => void; among: StepKinds }>();
  const [isUnreadable, setUnreadable] = useState(false);
  const [listsAll, setListsAll] = useState(false);
  const panel = useRef<HTMLElement>(null);
  const assistant = useAssistant(document, change, search.has("assistant"));
  const { proposal } = assistant;
  const isAssisted = assistant.isWorking || !!proposal; // an edit made meanwhile would be lost on keeping its change
  const comments = useComments(name, stored.version > 0);

  const check = useAsked("/drafts/check", document);
  const isEmpty = document.steps.length === 0;
  const found = isEmpty ? undefined : check.data?.problems;
  const marks = useMemo(() => withComments(marksOf(found ?? []), comments), [found, comments]);
  const problems = found ?? [];
  const step = selected === null ? undefined : findStep(document, selected);
  const hasPanel = view === "guided" || view === "graph";
  const renamed = document.name === name ? undefined : `The name cannot be changed here. Set it back to “${name}”.`;

  // The settings follow the list in the page, so the focus is taken to them. In the graph, keys move between steps.
  useEffect(() => {
    if (selected && view === "guided") panel.current?.focus();
  }, [selected, view]);

  function show(next: string) {
    if (isUnreadable) toast(UNREADABLE, "bad");
    else setSearch(next === "guided" ? {} : { view: next }, { replace: true });
  }

  function select(key: string | null) {
    if (key === null) window.document.querySelector<HTMLElement>("[data-step][aria-pressed=true]")?.focus();
    else if (!hasPanel) show("guided");
    else if (key === selected && view === "guided") panel.current?.focus();
    setSelected(key);
  }

  const pick: Editing["pick"] = (insert, among = "steps") => setPicking({ insert, among });

  function onPick(picked: Step) {
    picking?.insert(picked);
    setPicking(undefined);
    setAdded(picked.key);
  }

  // A picked step is selected once it is in the document. A changed trigger keeps its own key, and so stays selected.
  const [added, setAdded] = useState<string>();
  if (added) {
    if (findStep(document, added)) setSelected(added);
    setAdded(undefined);
  }

  const saved = stored.version ? `Saved as version ${stored.version}` : "Not saved yet";
  return (
    <EditingContext value={{ catalog, document, change, problems, marks, selected, select, pick }}>
      <Page
        wide
        title={name}
        parent={stored.version ? ["Overview", pageOf(name)] : ["Automations", "/automations"]}
        about={
          <span className="row" aria-live="polite">
            {draft.isChanged ? "Unsaved changes" : saved}
            {problems.length > 0 && (
              <Badge tone="warn">{problems.length === 1 ? "1 problem" : `${problems.length} problems`}</Badge>
            )}
          </span>
        }
        actions={
          <>
            <Button
              icon={Sparkles}
              aria-expanded={assistant.isOpen}
              onClick={() => assistant.setOpen(!assistant.isOpen)}
            >
              Assistant
            </Button>
            <Actions
              draft={draft}
              obstacle={isAssisted ? UNDECIDED : isUnreadable ? UNREADABLE : renamed}
              isFrozen={isAssisted}
              onRefused={() => setListsAll(true)}
            />
          </>
        }
      >
        <nav className="tabs" aria-label="Views" inert={isAssisted}>
          {Object.entries(VIEWS).map(([each, label]) => (
            <button key={each} type="button" aria-pressed={view === each} onClick={() => show(each)}>
              {label}
            </button>
          ))}
        </nav>
        {check.error && <Notice tone="bad">The draft could not be checked. {check.error.message}</Notice>}
        <div className={`editor-body ${view}-view`}>
          {proposal && (
            <Suspense fallback={<Loading />}>
              <Review assistant={assistant} draft={document} proposal={proposal} />
            </Suspense>
          )}
          <div className="stack" hidden={!!proposal} inert={isAssisted}>
            {(view === "guided" || (view === "graph" && isEmpty)) && <Guided />}
            {view === "settings" && <Settings />}
            {view === "yaml" && !proposal && <YamlView onUnreadable={setUnreadable} />}
            {view === "graph" && !isEmpty && (
              <Suspense fallback={<Loading />}>
                <GraphEditor
                  ConditionForm={PathCondition}
                  document={document}
                  onChange={change}
                  selected={selected ?? undefined}
                  onSelect={setSelected}
                  marks={marks}
                  onAdd={pick}
                />
              </Suspense>
            )}
          </div>
          <div className="stack editor-side">
            {assistant.isOpen && !isUnreadable && <AssistantPanel assistant={assistant} isNew={isEmpty && !proposal} />}
            {renamed && <Notice tone="bad">{renamed}</Notice>}
            <div className="stack" hidden={isAssisted}>
              <ProblemList problems={problems.filter((one) => listsAll || !hasPanel || !step || !one.step)} />
              {hasPanel && step && (
                <section ref={panel} tabIndex={-1} className="card step-panel" aria-label="Step settings">
                  <StepPanel key={step.key} step={step} />
                </section>
              )}
              {hasPanel && !step && !isEmpty && !assistant.isOpen && (
                <Empty icon={MousePointerClick} title="Select a step to change it" />
              )}
              {hasPanel && <DraftComments assistant={assistant} comments={comments} stored={stored} step={step?.key} />}
            </div>
          </div>
        </div>
        {picking && <StepPicker among={picking.among} onPick={onPick} onClose={() => setPicking(undefined)} />}
        {(draft.isChanged || isUnreadable || isAssisted) && <LeaveGuard />}
      </Page>
    </EditingContext>
  );
}
