import { Plus } from "lucide-react";
import {
  armList,
  armsOf,
  bodiesOf,
  conditionInWords,
  configOf,
  connectionsOf,
  exitOf,
  findStep,
  insertStep,
  isGraph,
  isTrigger,
  type ListRef,
  type Place,
  placeAfter,
  type Step,
  sourceOf,
  stepTitle,
  stopsAt,
  TOP,
  topSteps,
  updateStep,
} from "../../document";
import { Button } from "../../ui/Button";
import { useEditing } from "./editing";
import { StepCard } from "./StepCard";

export function Guided() {
  const { document, change, pick } = useEditing();
  const top = topSteps(document);
  const triggers = top.filter(isTrigger);
  const addTrigger = () => pick((step) => change(insertStep(document, { list: TOP, index: 0 }, step)), "triggers");
  return (
    <div className="guided">
      <section aria-label="When">
        <h2>When</h2>
        {triggers.map((step) => (
          <div key={step.key}>
            <StepCard step={step} />
            {isGraph(document) && <Exits step={step} />}
          </div>
        ))}
        {triggers.length === 0 && (
          <p className="quiet">
            {top.length
              ? "With no trigger, it runs only when another automation calls it."
              : "Begin with what starts it: a failed payment, a new lead, a time of day."}
          </p>
        )}
        <Button className="add" kind={top.length ? "ghost" : "primary"} icon={Plus} onClick={addTrigger}>
          {triggers.length ? "Add another trigger" : "Choose a trigger"}
        </Button>
      </section>
      <section aria-label="Then">
        <h2>Then</h2>
        {isGraph(document) && <p className="quiet">The steps follow their paths, which the graph view can change.</p>}
        <Steps list={TOP} steps={top} adding="Add a step" />
      </section>
    </div>
  );
}

function Add({ place, label, text }: { place: Place; label: string; text?: string }) {
  const { document, change, pick } = useEditing();
  return (
    <Button
      kind="ghost"
      className={text ? "add" : "add-between"}
      icon={Plus}
      aria-label={label}
      onClick={() => pick((step) => change(insertStep(document, place, step)))}
    >
      {text}
    </Button>
  );
}

function Steps({ list, steps, adding }: { list: ListRef; steps: Step[]; adding: string }) {
  const { document } = useEditing();
  const isWired = isGraph(document) && list.owner === null;
  const shown = [...steps.entries()].filter(([, step]) => !isTrigger(step) || list.owner !== null);
  return (
    <>
      <ol className={isWired ? "step-list wired" : "step-list"}>
        {shown.map(([index, step], position) => (
          <li key={step.key}>
            {!isWired && <Add place={{ list, index }} label={`Insert a step before: ${stepTitle(step)}`} />}
            <StepCard
              step={step}
              up={!isWired && position > 0 && { list, index: index - 1 }}
              down={!isWired && position < shown.length - 1 && { list, index: index + 2 }}
            />
            <Bodies step={step} />
            {isWired ? <Exits step={step} /> : <Arms step={step} />}
          </li>
        ))}
      </ol>
      {!isWired && <Add place={{ list, index: steps.length }} label={adding} text="Add a step" />}
    </>
  );
}

function Branch({ title, of, ...held }: { title: string; of: Step; list: ListRef; steps: Step[]; note?: string }) {
  return (
    <div className="branch">
      <h3>
        {title} <small className="quiet">{held.note}</small>
      </h3>
      <Steps list={held.list} steps={held.steps} adding={`Add a step to ${title}: ${stepTitle(of)}`} />
    </div>
  );
}

function Arms({ step }: { step: Step }) {
  return armsOf(step).map((arm) => {
    const held = armList(step, arm);
    const note = held.steps.length ? undefined : stopsAt(step, arm) ? "the run stops" : "carries on below";
    return <Branch key={arm.name} title={arm.label} of={step} note={note} {...held} />;
  });
}

function Bodies({ step }: { step: Step }) {
  const { document, change, pick } = useEditing();
  const [bodies, source] = [bodiesOf(step), sourceOf(step)];
  const title = { for_each: "Each item", do_until: "Each round" }[step.type] ?? "Steps";
  const setSource = (picked: Step) =>
    change(updateStep(document, step.key, { ...step, config: { ...configOf(step), source: picked } }));
  const next = { list: { owner: step.key, name: "branches", branch: bodies.length }, index: 0 };
  return (
    <>
      {step.type === "do_until" && (
        <div className="branch">
          <h3>Before each check</h3>
          {source ? (
            <StepCard step={source} />
          ) : (
            <Button kind="ghost" className="add" icon={Plus} onClick={() => pick(setSource, "actions")}>
              Look something up
            </Button>
          )}
        </div>
      )}
      {bodies.map((body, index) => (
        <Branch key={index} title={step.type === "parallel" ? `Branch ${index + 1}` : title} of={step} {...body} />
      ))}
      {step.type === "parallel" && (
        <div className="branch">
          <Add place={next} label="Add a branch" text="Add a branch" />
        </div>
      )}
    </>
  );
}

/** In graph form: where each way out of a step leads. */
function Exits({ step }: { step: Step }) {
  const { document, select } = useEditing();
  const leaving = [...connectionsOf(document).entries()].filter(([, one]) => one.from === step.key);
  const unused = armsOf(step).filter((arm) => !leaving.some(([, one]) => exitOf(one) === arm.exit));
  return (
    <div className="branch">
      {leaving.map(([connection, one]) => {
        const [exit, target, condition] = [exitOf(one), findStep(document, one.to), conditionInWords(one)];
        const [arm, to] = [armsOf(step).find((each) => each.exit === exit), target ? stepTitle(target) : one.to];
        return (
          <div key={connection} className="row">
            <small className="quiet">
              {[arm?.label, condition && `If ${condition}`].filter(Boolean).join(" · ") || "Next"}
            </small>
            <button type="button" className="link" onClick={() => select(one.to)}>
              {to}
            </button>
            <Add place={{ from: step.key, exit, connection }} label={`Insert a step before: ${to}`} />
          </div>
        );
      })}
      {unused.map(({ exit, label }) => (
        <Add
          key={exit}
          place={{ from: step.key, exit }}
          label={`Add a step to ${label}`}
          text={`Add a step to ${label}`}
        />
      ))}
      {leaving.length + unused.length === 0 && (
        <Add place={placeAfter(document, step.key)} label={`Add a step after: ${stepTitle(step)}`} text="Add a step" />
      )}
    </div>
  );
}
