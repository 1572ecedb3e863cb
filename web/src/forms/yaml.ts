import { parse, type ScalarTag, stringify, type Tags } from "yaml";
import { exactNumber, isLosslessNumber } from "../api/json";
import { NUMBER } from "./values";

// As on the server, a value is a number only if JSON would read it as one, and it keeps every digit.
const EXACT: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: NUMBER,
  identify: (value) => typeof value === "number" || isLosslessNumber(value),
  resolve: exactNumber,
  stringify: ({ value }) => String(value),
};

const customTags = (tags: Tags) => [
  ...tags.filter((tag) => typeof tag === "string" || !/:(int|float)$/.test(tag.tag)),
  EXACT,
];

export const toYaml = (value: unknown) =>
  value === undefined ? "" : stringify(value, { customTags, merge: true, lineWidth: 0, aliasDuplicateObjects: false });

export const parseYaml = (text: string): unknown =>
  parse(text, { customTags, merge: true, stringKeys: true, logLevel: "error" }) ?? undefined;
