import { useQuery } from "@tanstack/react-query";
import { useRoute } from "wouter";
import { useCatalog } from "../../api/catalog";
import { useCan, useMe } from "../../shell/me";
import { Empty, Loaded, Page } from "../../ui/Page";
import { Editor } from "./Editor";
import { readStored } from "./stored";
import "./editor.css";

export default function EditorArea() {
  const name = useRoute("/automations/:name/edit")[1]?.name ?? "";
  if (useCan("manage_automations")) return <Opening key={name} name={name} />;
  return (
    <Page title={name} parent={["Automations", "/automations"]}>
      <Empty title="Your role cannot edit automations">Ask an owner for the manager role.</Empty>
    </Page>
  );
}

function Opening({ name }: { name: string }) {
  const [catalog, location] = [useCatalog(), useMe().data?.locations?.[0]];
  // Read once for each visit: nothing may replace what is being edited.
  const stored = useQuery({
    queryKey: ["editing", name],
    queryFn: () => readStored(name, location),
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Loaded query={catalog}>
      {(known) => <Loaded query={stored}>{(opened) => <Editor catalog={known} opened={opened} />}</Loaded>}
    </Loaded>
  );
}
