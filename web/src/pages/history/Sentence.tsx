import { Prose } from "../../forms/Prose";

// The server's reasons can end with a command to type. Here there is a button for that.
const COMMAND = /\. [^.]*: ensue [\w -]+$/;

/** One of the server's reasons, as a sentence. */
export function Sentence({ text }: { text: string | null | undefined }) {
  if (!text) return null;
  const said = text.replace(COMMAND, "").replace(/\bby person_\w+/, "by a person");
  return <Prose text={said.charAt(0).toUpperCase() + said.slice(1)} />;
}
