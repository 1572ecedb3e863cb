import "./connections.css";
import { Plug, Plus } from "lucide-react";
import { useState } from "react";
import { useCatalog } from "../../api/catalog";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Empty, Loaded, Page } from "../../ui/Page";
import { ConnectionCard } from "./ConnectionCard";
import { ConnectionForm } from "./ConnectionForm";
import { type CatalogKind, kindName } from "./names";

export default function Area() {
  const list = useList("/connections", { query: { limit: 200 } });
  const kinds = useCatalog().data?.connections ?? [];
  const [adding, setAdding] = useState<CatalogKind | "choosing">();
  const close = () => setAdding(undefined);
  return (
    <Page
      title="Connections"
      about="The outside services that your automations read from and send through."
      actions={
        useCan("administer") && (
          <Button kind="primary" icon={Plus} onClick={() => setAdding("choosing")}>
            Add connection
          </Button>
        )
      }
    >
      <Loaded query={list}>
        {(connections) =>
          connections.length ? (
            connections.map((each) => (
              <ConnectionCard key={each.name} connection={each} kind={kinds.find(({ name }) => name === each.kind)} />
            ))
          ) : (
            <Empty icon={Plug} title="Nothing is connected yet">
              <p>Connect a mail server, a number for texts, your billing system or your CRM.</p>
            </Empty>
          )
        }
      </Loaded>
      {list.hasNextPage && (
        <Button className="more" onClick={() => list.fetchNextPage()}>
          Show more
        </Button>
      )}
      {adding === "choosing" ? (
        <Dialog title="What do you want to connect?" wide onClose={close}>
          <div className="grid">
            {[...kinds]
              .sort((a, b) => kindName(a.name).localeCompare(kindName(b.name)))
              .map((kind) => (
                <button key={kind.name} type="button" className="card connection-kind" onClick={() => setAdding(kind)}>
                  <strong>{kindName(kind.name)}</strong>
                  <small className="quiet">{kind.description.replaceAll("`", "")}</small>
                </button>
              ))}
          </div>
        </Dialog>
      ) : (
        adding && <ConnectionForm kind={adding} taken={list.data?.map(({ name }) => name)} onClose={close} />
      )}
    </Page>
  );
}
