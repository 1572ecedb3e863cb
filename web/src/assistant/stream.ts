import { type Schemas, send } from "../api/client";
import { parseJson } from "../api/json";

export type Update = Schemas["AssistantUpdate"];

const BROKE_OFF = "The line to the server dropped before the assistant had finished. Try again.";

/** What the assistant says and does, as it comes. It throws unless the turn came to its end. */
export async function* updates(body: object, signal: AbortSignal): AsyncGenerator<Update> {
  const response = await send("post", "/assistant", { body, signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const part = await reader?.read().catch(() => undefined);
    if (!part || part.done) throw new Error(BROKE_OFF);
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      const update = parseJson(line) as Update;
      if (update.type === "done") return;
      if (update.type === "failed") throw new Error(update.text ?? BROKE_OFF);
      if (update.type !== "waiting") yield update;
    }
  }
}
