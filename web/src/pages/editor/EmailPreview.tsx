import { MailFrame } from "../../ui/MailFrame";
import { Notice } from "../../ui/Page";
import { useEditing } from "./editing";
import { inWords } from "./problems";
import { useAsked } from "./useAsked";

export function EmailPreview({ step }: { step: string }) {
  const { data: mail, error } = useAsked("/drafts/email", useEditing().document, { step });
  if (error) return <Notice tone="warn">{error.message}</Notice>;
  if (!mail?.html && !mail?.text) return null;
  return (
    <section className="preview" aria-label="Preview">
      <h3>
        Preview <small className="quiet">with made-up values</small>
      </h3>
      <div>
        <strong className="pre">{mail.subject}</strong>
        <div className="quiet pre">{mail.sender}</div>
      </div>
      <MailFrame html={mail.html} text={mail.text} />
      {mail.notes.map((note) => (
        <small key={note} className="quiet">
          {inWords(note)}
        </small>
      ))}
    </section>
  );
}
