// A wrapper for any chain or Runnable.

import { randomUUID } from "node:crypto";
import { type Runnable, type RunnableConfig, type RunnableInterface, RunnableLambda } from "@langchain/core/runnables";
import { StructuredTool } from "@langchain/core/tools";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { type Call, Conversation, Host, type Options, Refused } from "./conversation.js";
import { stringsIn } from "./strings.js";

export interface GuardOptions extends Options {
  /** Each run is judged as a call to a tool of this name. The default is the Runnable's own. */
  name?: string;
  /** What it is for: the sends and payments that this calls for pass unasked. */
  intent?: string;
}

/** Returns a Runnable that runs `runnable` only if Belay lets it, and otherwise throws Refused. The output's secrets are masked. */
export function guard<Input, Output>(runnable: RunnableInterface<Input, Output>, settings: GuardOptions = {}): Runnable<Input, Output> {
  const { name = runnable.getName(), intent = "", ...options } = settings;
  const host = new Host(options);

  async function invoke(value: Input, config: RunnableConfig): Promise<Output> {
    const conversation = new Conversation(host, String(config.configurable?.thread_id ?? randomUUID()), config.signal);
    const named = typeof value === "object" && value !== null && !Array.isArray(value);
    const call = { id: randomUUID(), tool: name, input: named ? value : { input: value }, reason: typeof value === "string" ? value : intent };
    // The input may be a model's or a stranger's words, so it is never taken for the request.
    if (intent) await conversation.prompt(intent, false);
    await conversation.judge(call);
    const outcome = await runnable.invoke(value, config).catch(async (error) => {
      await failed(conversation, call, error).catch(() => {}); // the chain's own error is the one to throw
      throw error;
    });
    const [output] = await conversation.report(call, outcome, "succeeded");
    if (!(runnable instanceof StructuredTool)) await conversation.judge({ tool: "answer", kind: "message", text: stringsIn(output).join("\n") });
    return output;
  }

  return RunnableLambda.from<Input, Output>(invoke).withConfig({ runName: name });
}

async function failed(conversation: Conversation, call: Call, error: unknown): Promise<void> {
  const blameless = error instanceof Refused || isGraphBubbleUp(error) || (error instanceof Error && error.name === "TimeoutError");
  const status = blameless ? "interrupted" : "failed";
  await conversation.report(call, String(error), status);
  await conversation.endTask(status);
}
