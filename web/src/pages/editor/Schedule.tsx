import { useState } from "react";
import { type Config, isObject } from "../../document";
import { TextInput } from "../../forms/TextInput";
import { Suggesting } from "../../forms/ValueInput";
import { changed, numberOf, valuesOf } from "../../forms/values";
import { parseYaml, toYaml } from "../../forms/yaml";
import { Field } from "../../ui/Field";
import { useAsked } from "./useAsked";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MODES = {
  daily: "Every day",
  weekly: "On days of the week",
  monthly: "On days of the month",
  interval: "At an interval",
  custom: "Custom",
};
type Mode = keyof typeof MODES;

/** The days of a calendar's field, unless it has a step or is no list of days. */
function daysOf(field: unknown): number[] | undefined {
  const days = [field].flat().flatMap((part) => {
    if (!isObject(part) || part.step != null) return [part];
    const { start, end = start } = part;
    const isRange = typeof start === "number" && typeof end === "number" && start <= end && end - start < 31;
    return isRange ? Array.from({ length: end - start + 1 }, (_, index) => start + index) : [part];
  });
  return days.length && days.every((day) => typeof day === "number") ? days : undefined;
}

function modeOf(schedule: unknown): Mode {
  const { interval, calendar } = valuesOf(schedule);
  if (isObject(interval)) return Object.values(interval).some(isObject) ? "custom" : "interval";
  const { hour = 0, minute = 0, dayOfWeek, dayOfMonth, comment: _, ...rest } = valuesOf(calendar);
  if (!calendar || typeof hour !== "number" || typeof minute !== "number" || Object.keys(rest).length) return "custom";
  if (dayOfWeek == null && dayOfMonth == null) return "daily";
  if (dayOfMonth == null) return daysOf(dayOfWeek) ? "weekly" : "custom";
  return dayOfWeek == null && daysOf(dayOfMonth) ? "monthly" : "custom";
}

function readDays(text: string) {
  const days = text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(numberOf);
  if (!daysOf(days)) throw new Error("Give day numbers, such as 1, 15.");
  return days;
}

export function Schedule({ config, onChange }: { config: Config; onChange: (config: Config) => void }) {
  const [isCustom, setCustom] = useState(false);
  const mode = isCustom ? "custom" : modeOf(config.schedule);
  const { calendar: given, interval: givenInterval } = valuesOf(config.schedule);
  const [calendar, interval] = [valuesOf(given), valuesOf(givenInterval)];
  const set = (schedule: unknown) => onChange({ ...config, schedule: schedule ?? {} });
  const setCalendar = (changes: Config) => set({ calendar: changed(calendar, changes) });
  const setEvery = (changes: Config) => set({ interval: changed(interval, changes) });
  const weekdays = daysOf(calendar.dayOfWeek) ?? [];

  function setMode(next: Mode) {
    setCustom(next === "custom");
    const time = ["custom", "interval"].includes(mode)
      ? { hour: 9 }
      : changed(calendar, { dayOfWeek: undefined, dayOfMonth: undefined });
    const days = next === "weekly" ? { dayOfWeek: [1] } : next === "monthly" ? { dayOfMonth: [1] } : {};
    if (next !== "custom")
      set(next === "interval" ? { interval: { every: "1 hour" } } : { calendar: { ...days, ...time } });
  }

  function toggle(day: number) {
    const days = weekdays.includes(day) ? weekdays.filter((each) => each !== day) : [...weekdays, day].sort();
    if (days.length) setCalendar({ dayOfWeek: days }); // none would mean every day
  }

  return (
    <>
      <Field label="Repeats">
        <select value={mode} onChange={(event) => setMode(event.target.value as Mode)}>
          {Object.entries(MODES).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      {mode === "weekly" && (
        <fieldset className="row days" aria-label="Days">
          {DAYS.map((day, index) => (
            <label key={day} className="row">
              <input type="checkbox" checked={weekdays.includes(index + 1)} onChange={() => toggle(index + 1)} />
              {day}
            </label>
          ))}
        </fieldset>
      )}
      {mode === "monthly" && (
        <Field label="Days of the month" hint="Such as 1, 15. A month without that day is passed over.">
          <TextInput
            label="Days of the month"
            refer="never"
            value={calendar.dayOfMonth}
            show={(days) => daysOf(days)?.join(", ") ?? ""}
            read={readDays}
            onChange={(dayOfMonth) => dayOfMonth && setCalendar({ dayOfMonth })}
          />
        </Field>
      )}
      {mode === "interval" ? (
        <>
          <Field label="Every" hint="Such as 15 minutes or 1 quarter.">
            <TextInput label="Every" refer="never" value={interval.every} onChange={(every) => setEvery({ every })} />
          </Field>
          <Field label="Offset" hint="Shifts each time, such as by 9 hours.">
            <TextInput
              label="Offset"
              refer="never"
              value={interval.offset}
              onChange={(offset) => setEvery({ offset })}
            />
          </Field>
        </>
      ) : mode === "custom" ? (
        <Field label="Schedule" hint="A calendar or an interval, in YAML.">
          <TextInput
            label="Schedule"
            lines
            className="mono"
            refer="never"
            value={config.schedule}
            show={toYaml}
            read={parseYaml}
            onChange={(schedule) => {
              setCustom(true);
              set(schedule);
            }}
          />
        </Field>
      ) : (
        <Field label="At">
          <input
            type="time"
            value={[calendar.hour, calendar.minute].map((part) => String(part ?? 0).padStart(2, "0")).join(":")}
            onChange={({ target: { value } }) =>
              value && setCalendar({ hour: Number(value.slice(0, 2)), minute: Number(value.slice(3, 5)) })
            }
          />
        </Field>
      )}
      <Field label="Time zone">
        <Suggesting
          label="Time zone"
          refer="never"
          placeholder="UTC"
          suggestions={Intl.supportedValuesOf("timeZone").map((zone) => [zone])}
          value={config.timezone}
          onChange={(timezone) => onChange(changed(config, { timezone }))}
        />
      </Field>
      <Occurrences schedule={config.schedule} timezone={String(config.timezone ?? "UTC")} />
    </>
  );
}

function inZone(time: string, timeZone: string) {
  try {
    return new Date(time).toLocaleString([], { dateStyle: "full", timeStyle: "short", timeZone });
  } catch {
    return "…"; // the zone is half typed
  }
}

function Occurrences(wanted: { schedule: unknown; timezone: string }) {
  const times = useAsked("/drafts/schedule", wanted).data?.data;
  if (!times) return null; // what is wrong is among the step's problems
  return (
    <section className="occurrences" aria-label="Next runs">
      <h3>Next runs</h3>
      {times.length === 0 && <p className="error">This schedule never comes round.</p>}
      <ol>
        {times.map((time) => (
          <li key={time}>{inZone(time, wanted.timezone)}</li>
        ))}
      </ol>
    </section>
  );
}
