import { type CatalogField, useCatalog } from "../../api/catalog";

export interface Kind {
  name: string;
  description: string;
  fields: CatalogField[];
}

const LOCATION: CatalogField = { name: "location_id", type: "string", description: "The location's short name." };
const PROPERTIES: CatalogField = { name: "properties", type: "object", description: "Your own fields." };

export const CONTACT: Kind = {
  name: "contact",
  description: "",
  fields: [
    { name: "email", type: "string" },
    { name: "phone", type: "string" },
    { name: "first_name", type: "string" },
    { name: "last_name", type: "string" },
    { name: "tags", type: "array" },
    { name: "timezone", type: "string", description: "Such as Europe/Berlin." },
    { name: "account_id", type: "string" },
    LOCATION,
    PROPERTIES,
  ],
};

export const ACCOUNT: Kind = {
  name: "account",
  description: "The companies and households that you bill.",
  fields: [
    { name: "name", type: "string" },
    { name: "billing_email", type: "string", description: "Makes this address the billing contact." },
    { name: "domain", type: "string", description: "Such as example.com." },
    { name: "tagIds", type: "array" },
    LOCATION,
    PROPERTIES,
  ],
};

export function useKinds() {
  const { data, error } = useCatalog();
  return { error, data: data && ([ACCOUNT, ...data.records] as Kind[]) };
}

export const fieldOf = (kind: Kind, name: string) => kind.fields.find((field) => field.name === name);
