import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  kind?: "primary" | "plain" | "ghost" | "danger";
  icon?: LucideIcon;
  /** It keeps the focus, which a disabled button would lose. */
  busy?: boolean;
}

export function Button({ kind = "plain", icon: Icon, busy, children, onClick, className = "", ...rest }: Props) {
  return (
    <button
      type="button"
      className={`button ${kind} ${children ? "" : "square"} ${className}`}
      title={children ? undefined : rest["aria-label"]}
      aria-busy={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function Switch({ on, label, ...rest }: { on: boolean; label: string } & ComponentProps<"button">) {
  return <button type="button" role="switch" className="switch" aria-checked={on} aria-label={label} {...rest} />;
}
