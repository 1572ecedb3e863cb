import type { ReactNode } from "react";
import "./lines.css";

interface Props {
  /** A narrow first column, such as a time. */
  lead?: ReactNode;
  title: ReactNode;
  /** Short facts, set apart by dots. */
  about: ReactNode[];
  actions?: ReactNode;
  footer?: ReactNode;
  children?: ReactNode;
}

/** One thing in a `<ul className="lines">`, with the buttons that deal with it. */
export function Line({ lead, title, about, actions, footer, children }: Props) {
  return (
    <li>
      {lead && <div className="line-lead quiet">{lead}</div>}
      <div className="line-text">
        <div className="row line-title">{title}</div>
        {children}
        <div className="line-about quiet">
          {about.map((fact, place) => (
            <span key={place}>{fact}</span>
          ))}
        </div>
        {footer}
      </div>
      <div className="row">{actions}</div>
    </li>
  );
}
