import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded, Notice } from "../../ui/Page";
import { counted } from "../../ui/values";

export const previewMove = (name: string) => api.get("/automations/{name}/move", { path: { name } });
type Preview = Awaited<ReturnType<typeof previewMove>>;

export function MoveDialog({ name, known, onClose }: { name: string; known?: Preview; onClose: () => void }) {
  // A preview reads every waiting run, so it is made once each time that this opens.
  const preview = useQuery({
    queryKey: ["move preview", name],
    queryFn: () => previewMove(name),
    initialData: known,
    staleTime: "static",
    gcTime: 0,
  });
  const move = useAction(
    (version: number) => api.post("/automations/{name}/move", { path: { name }, body: { version } }),
    {
      done: ({ movable, version }) => `Moved ${counted(movable, "run")} to version ${version}.`,
      after: onClose,
      quiet: true,
    },
  );
  return (
    <Dialog title="Move waiting runs" onClose={onClose}>
      <Loaded query={preview}>
        {({ version, movable, staying }) => (
          <div className="stack">
            {movable > 0 ? (
              <p>
                <strong>{counted(movable, "run")}</strong> of earlier versions can move to version {version}. Each stays
                at its step, keeps its deadline, and repeats nothing that it has done.
              </p>
            ) : (
              <p>No waiting run {staying.length ? "can move" : "is on an earlier version"}.</p>
            )}
            {staying.map(({ count, reason, examples }) => (
              <Notice key={reason} tone="warn">
                {counted(count, "run")} cannot move, as they {reason}.{" "}
                <Link href={`/runs/${examples[0]}`}>See one</Link>
              </Notice>
            ))}
            {move.error && <Notice tone="bad">{move.error.message}</Notice>}
            <footer className="row end">
              <Button onClick={onClose}>{movable ? "Leave them" : "Done"}</Button>
              {movable > 0 && (
                <Button kind="primary" busy={move.isPending} onClick={() => move.mutate(version)}>
                  Move {counted(movable, "run")}
                </Button>
              )}
            </footer>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
