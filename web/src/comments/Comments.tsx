import { Check, Sparkles } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { useCan } from "../shell/me";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Time, words } from "../ui/values";
import "./comments.css";
import type { Comment } from "./useComments";

interface Props {
  name: string;
  comments: Comment[];
  /** Without one, the comments of every step are listed. */
  step?: string;
  /** A saved version that has the step, if there is one. */
  version?: number;
  onApply?: (comment: Comment) => void;
}

export function Comments({ name, comments, step, version, onApply }: Props) {
  const shown = comments.filter((comment) => !step || comment.step === step);
  const canManage = useCan("manage_automations");
  const resolve = useAction(
    (comment_id: string) =>
      api.post("/automations/{name}/comments/{comment_id}/resolve", { path: { name, comment_id }, body: {} }),
    { done: "Resolved." },
  );
  if (!step && !shown.length) return null;
  return (
    <section className="card stack comments" aria-label="Comments">
      <h2>{step ? "Comments" : "Open comments"}</h2>
      {shown.map((comment) => (
        <article key={comment.id}>
          <small className="quiet">
            <strong>{comment.author}</strong> {!step && `on “${words(comment.step)}” `}·{" "}
            <Time at={comment.created_at} />
          </small>
          <p className="pre">{comment.text}</p>
          {canManage && (
            <div className="row">
              <Button icon={Check} busy={resolve.isPending} onClick={() => resolve.mutate(comment.id)}>
                Resolve
              </Button>
              {onApply && (
                <Button icon={Sparkles} onClick={() => onApply(comment)}>
                  Apply with the assistant
                </Button>
              )}
            </div>
          )}
        </article>
      ))}
      {!canManage && !shown.length && <p className="quiet">This step has no open comments.</p>}
      {canManage && step && !!version && <NewComment key={step} name={name} step={step} version={version} />}
      {step && !version && <p className="quiet">Save the draft to comment on this step.</p>}
    </section>
  );
}

function NewComment({ name, step, version }: { name: string; step: string; version: number }) {
  const [text, setText] = useState("");
  const add = useAction(
    () => api.post("/automations/{name}/comments", { path: { name }, body: { step, version, text } }),
    { quiet: true, after: () => setText("") },
  );
  return (
    <div className="new-comment">
      <Field label="New comment" error={add.error?.message}>
        <textarea rows={2} maxLength={4000} value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
      <Button busy={add.isPending} aria-disabled={!text.trim()} onClick={() => text.trim() && add.mutate()}>
        Comment
      </Button>
    </div>
  );
}
