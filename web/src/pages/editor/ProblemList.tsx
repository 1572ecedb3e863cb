import { findStep, stepTitle } from "../../document";
import { useEditing } from "./editing";
import { inWords, type Problem } from "./problems";

export function ProblemList({ problems }: { problems: Problem[] }) {
  const { document, select } = useEditing();
  if (!problems.length) return null;
  return (
    <ul className="notice warn problem-list" aria-label="Problems">
      {problems.map(({ step: key, message }) => {
        const step = key !== null && findStep(document, key);
        return (
          <li key={`${key} ${message}`} className="pre">
            {step && (
              <button type="button" className="link" onClick={() => select(key)}>
                {stepTitle(step)}
              </button>
            )}{" "}
            {inWords(message)}
          </li>
        );
      })}
    </ul>
  );
}
