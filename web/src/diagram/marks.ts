import type { Tone } from "../ui/values";

/** What a page has to say about one step. */
export interface Mark {
  tone?: Tone;
  /** A word or two, such as "Added" or "12 waiting". */
  label?: string;
  count?: number;
  problems?: string[];
  dimmed?: boolean;
  /** For a run: the arm that it left by, such as "then" or "timed_out". Needed only where two arms lead to one step. */
  took?: string;
}

/** By step key. Where some steps are dimmed, the paths between the others are lit. */
export type Marks = Record<string, Mark | undefined>;
