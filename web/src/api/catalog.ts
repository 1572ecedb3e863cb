import { useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "./client";

export type Catalog = Schemas["CatalogView"];
export type CatalogField = Schemas["CatalogField"];
export type CatalogStep = Schemas["CatalogStep"];

/** It changes only with a release, so it is read once. */
export const useCatalog = () =>
  useQuery({ queryKey: ["/catalog"], queryFn: () => api.get("/catalog"), staleTime: "static" });

export const stepKind = (catalog: Catalog, type: string) =>
  [...catalog.controls, ...catalog.actions].find((kind) => kind.name === type);
