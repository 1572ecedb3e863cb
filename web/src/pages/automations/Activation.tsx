import { useState } from "react";
import { ApiError, api, type Schemas } from "../../api/client";
import { useAction } from "../../api/hooks";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Page";
import { toast } from "../../ui/Toasts";
import { BacktestReport } from "./BacktestReport";
import { Changes } from "./Changes";
import { MoveDialog, previewMove } from "./Move";
import { Reasons, type Turning, TurningDialog, turnOn } from "./OnSwitch";
import type { Automation } from "./shared";
import { useBacktest } from "./useBacktest";

interface Props {
  automation: Automation;
  number: number;
  /** It makes a new version with this one's document. */
  isRevert: boolean;
  onClose: () => void;
}

interface Afterwards {
  turning: Turning;
  move?: Schemas["MoveReport"];
}

/** The review, then whatever turning on leaves to settle, then the runs that could move. */
export function Activation(props: Props) {
  const { automation, onClose } = props;
  const [left, setLeft] = useState<Afterwards>();
  const proceed = (next: Afterwards) => (next.turning || next.move ? setLeft(next) : onClose());
  if (!left) return <Review {...props} onActive={proceed} />;
  if (!left.turning) return <MoveDialog name={automation.name} known={left.move} onClose={onClose} />;
  return (
    <TurningDialog
      name={automation.name}
      turning={left.turning}
      onChange={(turning) => proceed({ ...left, turning })}
    />
  );
}

function Review({ automation, number, isRevert, onClose, onActive }: Props & { onActive: (left: Afterwards) => void }) {
  const { name } = automation;
  const [{ on: wasOn, version: live }] = useState(automation);
  const [wantsOn, setWantsOn] = useState(!live);
  const backtest = useBacktest(name, number);
  const activate = useAction(
    async (): Promise<Afterwards> => {
      const path = { name, number };
      const { version } = isRevert
        ? await api.post("/automations/{name}/versions/{number}/revert", { path })
        : await api.post("/automations/{name}/versions/{number}/activate", { path });
      toast(`Version ${version} is active.`);
      const turning = wantsOn && !wasOn ? await turnOn(name) : null;
      // The versions page offers the move too, so a failed preview loses nothing.
      const move = live ? await previewMove(name).catch(() => undefined) : undefined;
      return { turning, move: move?.movable || move?.staying.length ? move : undefined };
    },
    { after: onActive, quiet: true },
  );
  const { error } = activate;
  return (
    <Dialog title={`${isRevert ? "Revert to" : "Activate"} version ${number}`} wide onClose={onClose}>
      <div className="stack">
        {backtest.isRunning && (
          <div className="stack">
            <div className="row spread">
              <span>Replaying the last 90 days through this version. Nothing is sent.</span>
              <Button onClick={backtest.skip}>Skip the backtest</Button>
            </div>
            <progress aria-label="Backtest" max={100} value={backtest.percent || undefined} />
          </div>
        )}
        <div className="stack" aria-live="polite">
          {backtest.failure && <Notice tone="warn">There is no backtest to go by. {backtest.failure}</Notice>}
          {backtest.report && <BacktestReport report={backtest.report} number={number} />}
        </div>
        {live && live !== number && (
          <details>
            <summary>What changes from version {live}</summary>
            <Changes name={name} from={live} to={number} />
          </details>
        )}
        {error instanceof ApiError && error.status === 409 ? (
          <div className="stack" role="alert">
            <strong>This version cannot be activated yet.</strong>
            <Reasons name={name} refusal={error.message} onFixed={activate.reset} />
          </div>
        ) : (
          error && <Notice tone="bad">{error.message}</Notice>
        )}
        <footer className="row spread dialog-foot">
          {wasOn ? (
            <span className="quiet">The automation is on, so new runs use this at once.</span>
          ) : (
            <label className="row">
              <input type="checkbox" checked={wantsOn} onChange={(event) => setWantsOn(event.target.checked)} />
              Turn the automation on too
            </label>
          )}
          <div className="row">
            <Button onClick={onClose}>Cancel</Button>
            <Button
              kind="primary"
              disabled={backtest.isRunning}
              busy={activate.isPending}
              onClick={() => activate.mutate()}
            >
              {isRevert ? "Revert" : "Activate"}
            </Button>
          </div>
        </footer>
      </div>
    </Dialog>
  );
}
