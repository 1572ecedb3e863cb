import { Redirect } from "wouter";
import { Loaded } from "../../ui/Page";
import { useKinds } from "./kinds";
import { RecordList } from "./RecordList";
import { RecordPage } from "./RecordPage";
import { addressOf, usePathParts } from "./stored";

export default function Area() {
  const [area, name = "", id] = usePathParts();
  const kinds = useKinds();
  if (area !== "records") return null;
  if (id && (name === "account" || name === "contact")) return <Redirect to={addressOf(name, id)} replace />;
  return (
    <Loaded query={kinds}>
      {(all) => {
        const kind = all.find((each) => each.name === name);
        if (!kind) return <Redirect to="/records/invoice" replace />;
        return id ? <RecordPage key={id} kind={kind} id={id} /> : <RecordList kind={kind} kinds={all} />;
      }}
    </Loaded>
  );
}
