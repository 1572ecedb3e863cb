import type { UseQueryResult } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

interface PageProps {
  title: string;
  about?: ReactNode;
  /** The list that this page is an item of: its label and its address. */
  parent?: [string, string];
  actions?: ReactNode;
  /** Sibling pages: each label with its address. */
  tabs?: [string, string][];
  wide?: boolean;
  children: ReactNode;
}

export function Page({ title, about, parent, actions, tabs, wide, children }: PageProps) {
  const [here] = useLocation();
  return (
    <div className={wide ? "page wide" : "page"}>
      <title>{`${title} · Ensue`}</title>
      <header className="page-head">
        <div>
          {parent && (
            <Link className="crumb" href={parent[1]}>
              {parent[0]}
            </Link>
          )}
          <h1>{title}</h1>
          {about && <div className="quiet">{about}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {tabs && (
        <nav className="tabs" aria-label={title}>
          {tabs.map(([label, href]) => (
            <Link key={href} href={href} aria-current={here === decodeURI(href) ? "page" : undefined}>
              {label}
            </Link>
          ))}
        </nav>
      )}
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: { title?: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      {title && (
        <header className="row spread">
          <h2>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Notice({ tone = "info", children }: { tone?: "info" | "good" | "warn" | "bad"; children: ReactNode }) {
  return (
    <div className={`notice pre ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

export const Loading = () => <div className="loading" role="progressbar" aria-label="Loading" />;

type Reading<T> = Pick<UseQueryResult<T>, "data" | "error">;

/** What was read stays on the page if reading it again fails. */
export function Loaded<T>({ query, children }: { query: Reading<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Notice tone="bad">{query.error.message}</Notice> : <Loading />;
}
