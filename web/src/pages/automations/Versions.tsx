import { useState } from "react";
import { Link } from "wouter";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { PagedTable } from "../../ui/Table";
import { Badge, Status, Time } from "../../ui/values";
import { MoveDialog } from "./Move";
import { type Automation, pageOf } from "./shared";

export function Versions({ automation: { name, version: active, status } }: { automation: Automation }) {
  const list = useList("/automations/{name}/versions", { path: { name } });
  const [, change] = useQueryValues();
  const [isMoving, setMoving] = useState(false);
  const canManage = useCan("manage_automations");
  return (
    <>
      <div className="row spread">
        <p className="quiet">New runs use the active version. A run keeps the version that it started on.</p>
        {canManage && status === "active" && (list.data?.length ?? 0) > 1 && (
          <Button onClick={() => setMoving(true)}>Move waiting runs</Button>
        )}
      </div>
      <PagedTable
        list={list}
        label="Versions"
        rowKey={(row) => row.number}
        empty={null}
        columns={{
          Version: (row) => <strong>{row.number}</strong>,
          Status: (row) => (row.status === "draft" ? <Badge tone="warn">Draft</Badge> : <Status is={row.status} />),
          "What changed": (row) => row.description,
          Saved: (row) => <Time at={row.created_at} />,
          By: (row) => row.created_by,
          _Actions: ({ number, status }) => {
            const from = status === "active" || !active ? number - 1 : active;
            return (
              <div className="row end">
                {from > 0 && (
                  <Link
                    className="button ghost"
                    aria-label={`Compare version ${number}`}
                    href={pageOf(name, `/compare?from=${from}&to=${number}`)}
                  >
                    Compare
                  </Link>
                )}
                {canManage && status === "draft" && (
                  <Button aria-label={`Activate version ${number}`} onClick={() => change({ activate: number })}>
                    Activate
                  </Button>
                )}
                {canManage && status === "inactive" && (
                  <Button aria-label={`Revert to version ${number}`} onClick={() => change({ revert: number })}>
                    Revert
                  </Button>
                )}
              </div>
            );
          },
        }}
      />
      {isMoving && <MoveDialog name={name} onClose={() => setMoving(false)} />}
    </>
  );
}
