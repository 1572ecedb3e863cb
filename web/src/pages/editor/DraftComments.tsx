import type { Assistant } from "../../assistant/useAssistant";
import { Comments } from "../../comments/Comments";
import type { Comment } from "../../comments/useComments";
import { findStep } from "../../document";
import type { Stored } from "./stored";

interface Props {
  assistant: Assistant;
  comments: Comment[];
  stored: Stored;
  step?: string;
}

export function DraftComments({ assistant, comments, stored, step }: Props) {
  const { name } = stored.document;
  const isSaved = !!step && !!findStep(stored.document, step);

  function apply({ step, text }: Comment) {
    void assistant.ask(`Apply this comment on the step “${step}”:\n${text}`);
  }

  return (
    <Comments name={name} comments={comments} step={step} version={isSaved ? stored.version : 0} onApply={apply} />
  );
}
