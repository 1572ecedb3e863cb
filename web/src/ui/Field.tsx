import { cloneElement, type ReactElement, type ReactNode, useId } from "react";

interface Props {
  label: string;
  hint?: ReactNode;
  error?: string | null;
  /** One input, select or textarea. */
  children: ReactElement<Record<string, unknown>>;
}

export function Field({ label, hint, error, children }: Props) {
  const id = useId();
  const note = error || hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": !!error })}
      {note && (
        <small id={`${id}-note`} className={error ? "error" : "quiet"}>
          {note}
        </small>
      )}
    </div>
  );
}
