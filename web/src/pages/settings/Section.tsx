import type { ReactNode } from "react";

interface Props {
  title: string;
  about: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Section({ title, about, action, children }: Props) {
  return (
    <section className="stack" aria-label={title}>
      <header className="row spread">
        <div>
          <h2>{title}</h2>
          <p className="quiet">{about}</p>
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}
