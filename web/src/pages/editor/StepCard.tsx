import { ArrowDown, ArrowUp, Trash2 } from "lucide-react";
import { CommentCount } from "../../comments/CommentCount";
import { type ListPlace, moveStep, removeStep, type Step, stepIcon, stepSummary, stepTitle } from "../../document";
import { Button } from "../../ui/Button";
import { useEditing } from "./editing";

interface Props {
  step: Step;
  /** Where moving it up and down would put it, where it can go. */
  up?: ListPlace | false;
  down?: ListPlace | false;
}

export function StepCard({ step, up, down }: Props) {
  const { document, change, marks, selected, select } = useEditing();
  const [title, Icon, problems] = [stepTitle(step), stepIcon(step), marks[step.key]?.problems ?? []];
  const mover = (place: Props["up"]) => ({
    "aria-disabled": !place,
    onClick: () => place && change(moveStep(document, step.key, place)),
  });
  return (
    <div className={problems.length ? "step-card has-problems" : "step-card"}>
      <button type="button" data-step={step.key} aria-pressed={selected === step.key} onClick={() => select(step.key)}>
        <Icon aria-hidden />
        <span>
          <strong>{title}</strong> <span className="quiet step-summary">{stepSummary(step)}</span>
          {problems.map((problem) => (
            <small key={problem} className="error">
              {problem}
            </small>
          ))}
        </span>
        <CommentCount of={marks[step.key]?.comments} />
      </button>
      <div className="step-tools">
        {(up || down) && (
          <>
            <Button kind="ghost" icon={ArrowUp} aria-label={`Move up: ${title}`} {...mover(up)} />
            <Button kind="ghost" icon={ArrowDown} aria-label={`Move down: ${title}`} {...mover(down)} />
          </>
        )}
        <Button
          kind="ghost"
          icon={Trash2}
          aria-label={`Remove: ${title}`}
          onClick={() => change(removeStep(document, step.key))}
        />
      </div>
    </div>
  );
}
