import "./customers.css";
import { Redirect } from "wouter";
import { usePathParts } from "../records/stored";
import { Contacts } from "./Contacts";
import { Customer } from "./Customer";
import { Segments } from "./Segments";
import { Suppressions } from "./Suppressions";
import { Topics } from "./Topics";

export default function Area() {
  const [area, id] = usePathParts();
  if (area === "accounts")
    return id ? <Customer key={id} kind="account" name={id} /> : <Redirect to="/records/account" replace />;
  if (area !== "contacts") return null;
  if (id === "segments") return <Segments />;
  if (id === "topics") return <Topics />;
  if (id === "suppressions") return <Suppressions />;
  return id ? <Customer key={id} kind="contact" name={id} /> : <Contacts />;
}
