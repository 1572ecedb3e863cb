import "./mail.css";

interface Props {
  html?: string | null;
  text?: string | null;
  title?: string;
}

/** Mail is somebody else's markup. The empty sandbox gives it no scripts, no forms and no share in our origin. */
export function MailFrame({ html, text, title = "The message" }: Props) {
  if (!html) return <div className="mail plain pre">{text}</div>;
  return <iframe className="mail" title={title} sandbox="" referrerPolicy="no-referrer" srcDoc={html} />;
}
