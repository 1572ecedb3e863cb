import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { CircleAlert, Plus } from "lucide-react";
import { createContext, useContext } from "react";
import { CommentCount } from "../comments/CommentCount";
import { isContainer, isTrigger, type Step, stepIcon, stepSummary, stepTitle } from "../document";
import { Badge } from "../ui/values";
import type { Mark } from "./marks";
import type { Way } from "./ways";

/** What the editor adds to a diagram. */
export interface Editing {
  add: (way: Way) => void;
  addBranch: (parallel: Step) => void;
  editPaths: (key: string) => void;
  remove: (key: string) => void;
  lead: (way: Way, to: string) => void;
}

export const Actions = createContext<{ select?: (key: string) => void; editing?: Editing }>({});

/** `drag` is the way that its handle leads elsewhere. */
type StepNode = Node<{ step: Step; mark?: Mark; isSelected: boolean; drag?: Way }, "step">;
type ChipNode = Node<{ way: Way; label: string; where: string; state: string; drag?: Way }, "chip">;
type CapNode = Node<{ text: string }, "cap">;
export type DiagramNode = StepNode | ChipNode | CapNode;

const DragHandle = () => (
  <Handle type="source" position={Position.Bottom} title="Drag to the step that should follow" />
);

function StepCard({ data: { step, mark = {}, isSelected, drag } }: NodeProps<StepNode>) {
  const { select, editing } = useContext(Actions);
  const Icon = stepIcon(step);
  const [title, summary, problems] = [stepTitle(step), stepSummary(step), mark.problems ?? []];
  const tone = problems.length ? "bad" : mark.tone;
  const kind = isTrigger(step)
    ? "starts"
    : /^(delay|snooze|wait_|digest)/.test(step.type)
      ? "waits"
      : /^(condition|split|stop)$/.test(step.type) || isContainer(step)
        ? "steers"
        : "acts";
  return (
    <div
      className={isContainer(step) ? "diagram-step holds" : "diagram-step"}
      data-step={step.key}
      data-tone={tone}
      data-dimmed={mark.dimmed || undefined}
    >
      <button
        type="button"
        className="diagram-card"
        aria-pressed={select ? isSelected : undefined}
        title={[title, summary, ...problems].filter(Boolean).join("\n")}
        onClick={() => select?.(step.key)}
        onKeyDown={(event) => ["Delete", "Backspace"].includes(event.key) && editing?.remove(step.key)}
      >
        <span className="diagram-icon" data-kind={kind}>
          <Icon aria-hidden />
        </span>
        <span className="diagram-words">
          <strong>{title}</strong>{" "}
          {problems.length ? (
            <small className="error">{problems.join(" ")}</small>
          ) : (
            summary && <small>{summary}</small>
          )}
        </span>
        {problems.length > 0 && <CircleAlert className="error" role="img" aria-label="Has a problem" />}
        <span className="diagram-marks">
          <CommentCount of={mark.comments} />
          {mark.label && <Badge tone={mark.tone}>{mark.label}</Badge>}{" "}
          {mark.count !== undefined && (
            <Badge tone={mark.label ? "quiet" : mark.tone}>{mark.count.toLocaleString()}</Badge>
          )}
        </span>
      </button>
      {editing && step.type === "parallel" && (
        <button
          type="button"
          className="diagram-add at-edge"
          aria-label="Add a branch"
          title="Add a branch"
          onClick={() => editing.addBranch(step)}
        >
          <Plus aria-hidden />
        </button>
      )}
      {drag && <DragHandle />}
    </div>
  );
}

function Chip({ data: { way, label, where, state, drag } }: NodeProps<ChipNode>) {
  const { editing } = useContext(Actions);
  return (
    <div className="diagram-chip" data-state={state}>
      {label &&
        (editing && drag ? (
          <button
            type="button"
            className="diagram-label"
            title={label}
            aria-label={`Change the path ${where}`}
            onClick={() => editing.editPaths(way.from ?? "")}
          >
            {label}
          </button>
        ) : (
          <span className="diagram-label" title={label}>
            {label}
          </span>
        ))}
      {editing && way.place && (
        <button
          type="button"
          className="diagram-add"
          aria-label={`Add a step ${where}`}
          title="Add a step"
          onClick={() => editing.add(way)}
        >
          <Plus aria-hidden />
        </button>
      )}
      {drag && label && <DragHandle />}
    </div>
  );
}

const Cap = ({ data }: NodeProps<CapNode>) => <div className="diagram-cap">{data.text}</div>;

export const NODE_TYPES = { step: StepCard, chip: Chip, cap: Cap };
