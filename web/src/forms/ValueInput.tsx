import { type ComponentProps, useId } from "react";
import type { CatalogField } from "../api/catalog";
import { useList } from "../api/hooks";
import { words } from "../ui/values";
import { StructuredInput } from "./StructuredInput";
import { TextInput, type TextProps } from "./TextInput";
import { hasReference, isScalar, numberOf } from "./values";

const LONG = /^(body|html|text|code|description|messageBody|terms|thanks|private_key)$/;

/** The input that suits a field's type. A value that it could not show gets one that can. */
export function ValueInput({ field, ...given }: { field: CatalogField } & TextProps) {
  const input = { refer: field.fixed ? ("never" as const) : undefined, ...given };
  const { value } = input;
  const fallback = field.default == null || !isScalar(field.default) ? undefined : String(field.default);
  if (["object", "array", "any"].includes(field.type) || !isScalar(value))
    return <StructuredInput field={field} {...input} />;
  if (field.type === "boolean" && !hasReference(value))
    return <Select {...input} fallback={field.default} options={[true, false]} />;
  if (field.choices?.length && !hasReference(value))
    return <Select {...input} fallback={field.default} options={field.choices} />;
  if (field.connection) return <ConnectionInput kind={field.connection} {...input} />;
  if (field.name === "template_id") return <TemplateInput {...input} />;
  const whole = { ...input, refer: input.refer ?? "whole" };
  if (field.type === "duration")
    return <TextInput placeholder={fallback ?? "Such as 3 days"} read={numberOf} {...whole} />;
  if (field.type !== "string") return <TextInput placeholder={fallback} read={numberOf} {...whole} />;
  const lines = LONG.test(field.name) || String(value).includes("\n");
  if (field.secret && !lines) return <TextInput type="password" autoComplete="new-password" {...input} />;
  return <TextInput placeholder={fallback} lines={lines} {...input} />;
}

const optionName = (option: unknown) =>
  typeof option === "boolean"
    ? option
      ? "Yes"
      : "No"
    : /^[A-Z]+$/.test(`${option}`)
      ? `${option}`
      : words(`${option}`);

function Select({
  label,
  value,
  onChange,
  options,
  fallback,
  ...rest
}: TextProps & { options: unknown[]; fallback: unknown }) {
  const all = value == null || options.includes(value) ? options : [...options, value];
  const { refer: _, ...attributes } = rest;
  return (
    <select
      aria-label={rest.id ? undefined : label}
      {...(attributes as ComponentProps<"select">)}
      value={String(value ?? "")}
      onChange={(event) => onChange(all.find((option) => String(option) === event.target.value))}
    >
      <option value="">{fallback == null ? "Not set" : `Default (${optionName(fallback)})`}</option>
      {all.map((option) => (
        <option key={String(option)} value={String(option)}>
          {optionName(option)}
        </option>
      ))}
    </select>
  );
}

/** Any text will do; the suggestions are values with their labels. */
export function Suggesting({ suggestions, ...input }: TextProps & { suggestions: [string, string?][] }) {
  const list = useId();
  return (
    <>
      <TextInput list={list} {...input} />
      <datalist id={list}>
        {suggestions.map(([value, label]) => (
          <option key={value} value={value} label={label} />
        ))}
      </datalist>
    </>
  );
}

function ConnectionInput({ kind, ...input }: TextProps & { kind: string }) {
  const rows = useList("/connections").data?.filter((row) => row.kind === kind) ?? [];
  return <Suggesting suggestions={rows.map((row) => [row.name])} {...input} />;
}

function TemplateInput(input: TextProps) {
  const rows = useList("/templates").data ?? [];
  return <Suggesting suggestions={rows.map((row) => [row.alias ?? row.id, row.name])} {...input} />;
}
