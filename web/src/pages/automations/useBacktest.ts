import { useEffect, useState } from "react";
import { api, type Schemas } from "../../api/client";

const POLL_MS = 400;

/** A backtest of one version, for as long as it is shown. A server runs only two, so one that is left is cancelled. */
export function useBacktest(automation: string, version: number) {
  const [job, setJob] = useState<Schemas["BacktestView"]>();
  const [error, setError] = useState<string>();
  const [isSkipped, setSkipped] = useState(false);
  useEffect(() => {
    if (isSkipped) return;
    let isWanted = true;
    async function follow() {
      let latest = await api.post("/backtests", { body: { automation, version } });
      const path = { backtest_id: latest.id };
      while (latest.status === "running") {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        if (!isWanted) return api.delete("/backtests/{backtest_id}", { path });
        latest = await api.get("/backtests/{backtest_id}", { path });
        if (isWanted) setJob(latest);
      }
    }
    follow().catch((failure: Error) => isWanted && setError(failure.message));
    return () => {
      isWanted = false;
    };
  }, [automation, version, isSkipped]);
  const failure = isSkipped
    ? "You skipped it."
    : job?.status === "cancelled"
      ? "It was cancelled."
      : (error ?? job?.error);
  return {
    isRunning: !failure && !job?.report,
    percent: job?.percent,
    report: job?.report,
    failure,
    skip: () => setSkipped(true),
  };
}
