import { Inbox as InboxIcon, Send } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { useParam } from "../../ui/address";
import { Dialog } from "../../ui/Dialog";
import { Select } from "../../ui/inputs";
import { MailFrame } from "../../ui/MailFrame";
import { Empty, Notice, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Facts, Status, Time, words } from "../../ui/values";

type Message = Schemas["MessageView"];

const REAL = ["sent", "failed", "outcome_unknown"] as const;
const GIST = 80;

const isMail = (message: Message) => message.channel === "email";

function gist(message: Message) {
  const text = (isMail(message) ? message.subject : message.text) || "Content not kept";
  return text.length > GIST ? `${text.slice(0, GIST)}…` : text;
}

export function Inbox({ isReal }: { isReal?: boolean }) {
  const [wanted, setWanted] = useParam("status");
  const status = isReal ? (REAL.find((each) => each === wanted) ?? "sent") : "test_inbox";
  const list = useList("/messages", { query: { status } }, { live: true });
  const [opened, setOpened] = useState<Message>();
  return (
    <Page
      title={isReal ? "Really sent" : "Test inbox"}
      about={
        isReal
          ? "What was handed to a mail server or to Twilio."
          : "Nothing here was delivered. Emails and texts land here until you connect a mail server or a number."
      }
      tabs={[
        ["Test inbox", "/inbox"],
        ["Really sent", "/inbox/sent"],
      ]}
    >
      {isReal && (
        <div className="row filters">
          <Select
            label="Status"
            value={status}
            options={REAL.map((each) => [each, words(each)])}
            onChange={(event) => setWanted(event.target.value)}
          />
        </div>
      )}
      <PagedTable
        label="Messages"
        list={list}
        rowKey={(message) => message.id}
        columns={{
          Message: (message) => (
            <button type="button" className="as-link" onClick={() => setOpened(message)}>
              {gist(message)}
            </button>
          ),
          To: (message) => message.to,
          Kind: (message) => (isMail(message) ? "Email" : "Text"),
          Status: (message) => <Status is={message.status} />,
          When: (message) => <Time at={message.at} />,
        }}
        empty={
          isReal ? (
            <Empty icon={Send} title="No such messages">
              Mail and texts that go to real people are listed here.
            </Empty>
          ) : (
            <Empty icon={InboxIcon} title="The test inbox is empty">
              Run an automation that sends an email or a text, and read it here.
            </Empty>
          )
        }
      />
      {opened && <Opened message={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}

function Opened({ message, onClose }: { message: Message; onClose: () => void }) {
  const isTest = message.status === "test_inbox";
  return (
    <Dialog
      title={isMail(message) ? message.subject || "Email" : "Text message"}
      wide={isMail(message)}
      onClose={onClose}
    >
      <div className="stack">
        {isTest && <Notice tone="warn">This is a test. It was not delivered.</Notice>}
        <Facts
          of={{
            From: message.from,
            To: message.to,
            When: <Time at={message.at} />,
            Status: !isTest && <Status is={message.status} />,
            Since: !isTest && [...Object.keys(message.engagement), message.delivery ?? []].flat().map(words).join(", "),
            "Sent by": message.run_id && <Link href={`/runs/${message.run_id}`}>The step “{words(message.step)}”</Link>,
          }}
        />
        <MailFrame html={message.html} text={message.text ?? "The content was not kept."} />
      </div>
    </Dialog>
  );
}
