import { api } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Field } from "../../ui/Field";
import { Input, Select, Tick } from "../../ui/inputs";
import { Loaded } from "../../ui/Page";
import { Domains } from "./Domains";
import { SettingsForm } from "./SettingsForm";

const numberIn = (text: string | null) => (text === null ? null : Number(text));

export const Sending = () => (
  <>
    <Domains />
    <FrequencyCap />
    <Billing />
    <Texting />
  </>
);

function FrequencyCap() {
  const canChange = useCan("manage_automations");
  return (
    <Loaded query={useGet("/frequency-cap")}>
      {(cap) => (
        <SettingsForm
          title="Frequency cap"
          about="How much marketing mail one address gets, across all automations."
          canChange={canChange}
          save={(typed) => {
            const body = { limit: numberIn(typed("limit")), per: typed("per"), on_excess: typed("excess") };
            return body.limit === null ? api.delete("/frequency-cap") : api.put("/frequency-cap", { body });
          }}
        >
          <div className="two-up">
            <Input label="Emails at most" name="limit" type="number" min={1} was={cap.limit} placeholder="No cap" />
            <Input label="In any stretch of" name="per" was={cap.per ?? "7 days"} />
            <Select
              label="Mail over the cap"
              name="excess"
              defaultValue={cap.on_excess ?? "defer"}
              options={[
                ["defer", "Waits"],
                ["skip", "Is skipped"],
              ]}
            />
          </div>
        </SettingsForm>
      )}
    </Loaded>
  );
}

function Billing() {
  const canChange = useCan("administer");
  return (
    <Loaded query={useGet("/billing/settings")}>
      {(was) => (
        <SettingsForm
          title="Billing notices"
          about="For invoice reminders, and the pages where customers pay or sign."
          canChange={canChange}
          save={(typed) => {
            const texts = ["business_name", "sender", "reply_to", "payment_instructions"].map((n) => [n, typed(n)]);
            const days = ["renewal_window_days", "link_days"].map((name) => [name, numberIn(typed(name))]);
            return api.patch("/billing/settings", { body: Object.fromEntries([...texts, ...days]) });
          }}
        >
          <div className="two-up">
            <Input label="Business name" name="business_name" was={was.business_name} />
            <Input label="From" name="sender" was={was.sender} placeholder="Acme <billing@example.com>" />
            <Input label="Reply to" name="reply_to" was={was.reply_to} />
          </div>
          <Field label="Payment instructions" hint="Shown with an invoice that has no payment link.">
            <textarea name="payment_instructions" defaultValue={String(was.payment_instructions ?? "")} />
          </Field>
          <div className="two-up">
            <Input
              label="Renewal window, in days"
              name="renewal_window_days"
              type="number"
              was={was.renewal_window_days}
            />
            <Input label="Days that a customer's link works" name="link_days" type="number" was={was.link_days} />
          </div>
        </SettingsForm>
      )}
    </Loaded>
  );
}

function Texting() {
  const canChange = useCan("administer");
  return (
    <Loaded query={useGet("/texting/settings")}>
      {(was) => (
        <SettingsForm
          title="Texting"
          canChange={canChange}
          save={(typed) => api.patch("/texting/settings", { body: { leads_from_unknown_numbers: !!typed("leads") } })}
        >
          <Tick
            label="Make a contact and a lead when an unknown number texts or calls"
            name="leads"
            defaultChecked={was.leads_from_unknown_numbers}
          />
        </SettingsForm>
      )}
    </Loaded>
  );
}
