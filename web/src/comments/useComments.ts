import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { type Marks, markOf } from "../diagram/marks";

export type Comment = Schemas["CommentView"];
const NONE: Comment[] = [];

/** The open ones. An automation that was never saved has none. */
export function useComments(name: string, isSaved = true): Comment[] {
  const options = { path: { name }, query: { status: "open" as const, limit: 1000 } };
  return useGet("/automations/{name}/comments", options, { enabled: isSaved }).data?.data ?? NONE;
}

export function withComments(marks: Marks, comments: Comment[]): Marks {
  const marked = [...Map.groupBy(comments, ({ step }) => step)].map(([step, { length }]) => [
    step,
    { ...markOf(marks, step), comments: length },
  ]);
  return { ...marks, ...Object.fromEntries(marked) };
}
