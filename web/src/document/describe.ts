import { words } from "../ui/values";
import { bodiesOf, configOf, weightsOf } from "./structure";
import { type Config, isObject, type Step } from "./types";
import { conditionInWords, durationInWords, plain, scheduleInWords } from "./wording";

const TITLES = new Map(
  Object.entries({
    trigger: "Trigger",
    condition: "Check a condition",
    delay: "Wait",
    snooze: "Wait until a time",
    wait_for_event: "Wait for an event",
    wait_for_approval: "Ask for approval",
    wait_for_form: "Ask for details",
    wait_for_latch: "Wait for other runs",
    for_each: "For each item",
    do_until: "Repeat",
    parallel: "Side by side",
    split: "A/B test",
    digest: "Gather a digest",
    call: "Run another automation",
    set_variable: "Set a variable",
    send_sms: "Send text message",
    send_slack_message: "Post to Slack",
    script: "Run a script",
    contact_update: "Update contact",
    contact_delete: "Delete contact",
    topic_update: "Update topic",
    lookup_get: "Look up a value",
    lookup_set: "Store a value",
    lookup_increment: "Add to a stored number",
    lookup_delete: "Delete a stored value",
    collector_add: "Add to a bucket",
    collector_take: "Take from a bucket",
    send_invoice_reminders_bulk: "Send invoice reminders",
    send_subscriptions_autorenewal_notification_bulk: "Send renewal notices",
  }),
);
const STARTS = Object.entries({
  schedule: "On a schedule",
  manual: "Started by hand",
  tool: "Called as a tool",
  webhook: "When a webhook arrives",
  web_service: "When a request arrives",
  form: "When a form is sent",
  chat: "When a chat message arrives",
  poll: "When an API has news",
});
// The parameter that says most about an action is the first of these that it has.
const TELLING =
  "subject title messageBody url body text tag stage reason name template_id table bucket mapping segment_id topic_id operation status duration";

/** A type of step in plain words, such as "Ask for approval". */
export const typeTitle = (type: string) => TITLES.get(type) ?? words(type);

const eventInWords = (name: unknown) => words(plain(name)).toLowerCase();

/** Such as "Wait 3 days" or "Send email". */
export function stepTitle(step: Step): string {
  const config = configOf(step);
  if (step.type === "trigger") {
    if (config.event_name) return `When ${eventInWords(config.event_name)}`;
    return STARTS.find(([kind]) => config[kind] != null)?.[1] ?? "Trigger";
  }
  if (step.type === "delay") return `Wait ${durationInWords(config.duration, config.unit)}`.trim();
  if (step.type === "wait_for_event" && config.event_name) return `Wait for ${eventInWords(config.event_name)}`;
  if (step.type === "condition" && !conditionInWords(config)) return "Choose a path";
  return typeTitle(step.type);
}

/** One line to go under the title, such as an email's subject. It may be empty. */
export const stepSummary = (step: Step): string => plain(step.description) || settingsInWords(step, configOf(step));

function settingsInWords(step: Step, config: Config): string {
  const joined = (...parts: unknown[]) => parts.filter(Boolean).join(" · ");
  const condition = conditionInWords(config);
  switch (step.type) {
    case "trigger":
      return joined(
        config.schedule && scheduleInWords(config.schedule),
        config.days_before != null && `${durationInWords(config.days_before, "days")} before`,
        config.days_after != null && `After ${durationInWords(config.days_after, "days")}`,
        condition && `If ${condition}`,
        isObject(config.form) && plain(config.form.title),
      );
    case "condition":
      return condition && `If ${condition}`;
    case "delay":
      return "";
    case "snooze":
      return plain(config.until);
    case "wait_for_event":
    case "wait_for_latch": {
      const events = Array.isArray(config.events) ? config.events : [];
      const names = events.map((one) => eventInWords(isObject(one) ? one.event_name : one)).join(" or ");
      return joined(`Up to ${durationInWords(config.timeout ?? "7 days")}`, names, plain(config.latch));
    }
    case "for_each":
      return config.items ? `In ${plain(config.items)}` : "";
    case "do_until":
      return joined(
        config.until && `Until ${conditionInWords({ condition: config.until })}`,
        config.max_iterations && `Up to ${plain(config.max_iterations)} times`,
        config.interval && `${durationInWords(config.interval)} apart`,
      );
    case "parallel":
      return bodiesOf(step).length > 1 ? `${bodiesOf(step).length} branches at once` : "";
    case "split":
      return config.goal ? `Goal: ${eventInWords(config.goal)}` : `${Object.keys(weightsOf(step)).length} variants`;
    case "digest":
      return config.window ? `Over ${durationInWords(config.window)}` : "";
    case "call":
      return plain(config.automation);
    case "http_request":
      return config.url ? `${plain(config.method ?? "GET")} ${plain(config.url)}` : "";
    default:
      return (
        TELLING.split(" ")
          .map((name) => plain(config[name]))
          .find(Boolean) ?? ""
      );
  }
}
