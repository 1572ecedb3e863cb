import { MessageSquare } from "lucide-react";
import "./comments.css";

export function CommentCount({ of }: { of?: number }) {
  if (!of) return null;
  return (
    <span className="badge info comment-count" role="img" aria-label={of === 1 ? "1 comment" : `${of} comments`}>
      <MessageSquare aria-hidden />
      {of}
    </span>
  );
}
