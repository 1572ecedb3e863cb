import { api, type Schemas } from "../../api/client";
import { Field } from "../../ui/Field";
import { words } from "../../ui/values";
import { Confirmed } from "./Confirmed";

type Question = Schemas["OpenQuestion"];

interface FormField {
  name: string;
  label?: string;
  type?: string;
  required?: boolean;
  options?: string[];
}

export const questionTitle = (question: Question) => question.title || words(question.step);

/** The buttons that answer an approval or a form. */
export function Answers({ question }: { question: Question }) {
  const { run_id, step, iteration, description } = question;
  const answer = (form: FormData, more = {}) => {
    const values = { ...Object.fromEntries(form), ...more };
    return api.post("/runs/{run_id}/answer", { path: { run_id }, body: { step, iteration, values } });
  };
  const title = questionTitle(question);
  const about = description && <p className="pre">{description}</p>;
  if (question.kind === "form") {
    return (
      <Confirmed label="Answer" title={title} act={answer} done="Answered. The run goes on.">
        {about}
        {(question.fields as unknown as FormField[]).map((field) => (
          <Field key={field.name} label={field.label ?? words(field.name)}>
            {inputFor(field)}
          </Field>
        ))}
      </Confirmed>
    );
  }
  return [true, false].map((approved) => (
    <Confirmed
      key={String(approved)}
      label={approved ? "Approve" : "Reject"}
      title={title}
      danger={!approved}
      act={(form) => answer(form, { approved })}
      done={approved ? "Approved." : "Rejected."}
    >
      {about}
      <Field label="Comment" hint="Optional.">
        <textarea name="comment" />
      </Field>
    </Confirmed>
  ));
}

function inputFor({ name, type, required, options = [] }: FormField) {
  if (type === "textarea") return <textarea name={name} required={required} />;
  if (type !== "select") return <input name={name} type={type} required={required} step="any" />;
  return (
    <select name={name} required={required}>
      {["", ...options].map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}
