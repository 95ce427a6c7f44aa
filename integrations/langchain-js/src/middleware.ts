// Middleware for createAgent.

import { randomUUID } from "node:crypto";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { type Command, isGraphBubbleUp } from "@langchain/langgraph";
import { createMiddleware } from "langchain";
import { z } from "zod";
import { type Call, Conversation, Host, type Options, paragraphs, Refused, type Verdict } from "./conversation.js";
import { withFields } from "./strings.js";

/** On Belay's own messages, so that they are never taken for the user's. */
const NAME = "belay";

const stateSchema = z.object({
  _belaySession: z.string().optional(),
  // A request that the daemon has not heard may hold an order, so no call runs until it has.
  _belayUnheard: z.string().optional(),
  _belayFault: z.string().optional(),
});

type State = z.infer<typeof stateSchema> & { messages: BaseMessage[] };
type Runtime = { configurable?: { thread_id?: string }; signal?: AbortSignal };
type Result = ToolMessage | Command;

/**
 * Puts each tool call through Belay: `createAgent({ model, tools, middleware: [belayMiddleware()] })`.
 * List it last, so that it sees calls as other middleware has left them.
 */
export function belayMiddleware(options: Options = {}) {
  const host = new Host(options);
  const conversationOf = (state: State, runtime: Runtime) => new Conversation(host, sessionOf(state, runtime), runtime.signal);

  return createMiddleware({
    name: "BelayMiddleware",
    stateSchema,

    async beforeAgent(state, runtime) {
      const update = { _belaySession: sessionOf(state, runtime), _belayUnheard: "", _belayFault: "" };
      const request = latest(state.messages, "human").filter((message) => message.name !== NAME);
      const texts = [state._belayUnheard ?? "", paragraphs(...request.map((message) => message.text))].filter(Boolean);
      const conversation = conversationOf({ ...state, ...update }, runtime);
      let told = "";
      try {
        for (const text of texts) told = paragraphs(told, await conversation.prompt(text, options.owner ?? true));
      } catch (error) {
        return { ...update, _belayUnheard: paragraphs(...texts), _belayFault: warned(error) };
      }
      return told ? { ...update, messages: [new HumanMessage({ content: told, name: NAME })] } : update;
    },

    async wrapToolCall(request, handler) {
      const { id = "", name, args } = request.toolCall;
      const call = { id, tool: name, input: args };
      try {
        if (request.state._belayFault) throw new Refused(request.state._belayFault);
        return await runTool(conversationOf(request.state, request.runtime), call, async () => handler(request));
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        return failure(call, error.message, error.verdict);
      }
    },

    wrapModelCall(request, handler) {
      const halted = latest(request.messages, "tool").find(({ response_metadata }) => (response_metadata as { belay?: Verdict }).belay?.halt);
      return halted ? new AIMessage(halted.text) : handler(request);
    },

    afterAgent: {
      canJumpTo: ["model"],
      async hook(state, runtime) {
        if (state._belayFault) return;
        const objection = await conversationOf(state, runtime)
          .endTurn(state.messages.at(-1)?.text ?? "")
          .catch((error) => void warned(error)); // the end of a turn decides nothing
        if (objection) return { messages: [new HumanMessage({ content: objection, name: NAME })], jumpTo: "model" };
      },
    },
  });
}

async function runTool(conversation: Conversation, call: Call, run: () => Promise<Result>): Promise<Result> {
  const before = await conversation.judge(call);
  // Without middleware LangChain gives a tool's error to the model. With it, that is left to the middleware.
  const outcome = await run().catch((error) => {
    if (isGraphBubbleUp(error)) throw error;
    return failure(call, `${error}\n Please fix your mistakes.`);
  });
  const failed = ToolMessage.isInstance(outcome) && outcome.status === "error";
  const [result, after] = await conversation.report(call, outcome, failed ? "failed" : "succeeded");
  const told = paragraphs(before, after);
  if (!told || !ToolMessage.isInstance(result)) return result;
  const { content } = result;
  return withFields(result, { content: typeof content === "string" ? paragraphs(content, told) : [...content, { type: "text", text: told }] });
}

function failure(call: Call, content: string, belay?: Verdict): ToolMessage {
  return new ToolMessage({ content, name: call.tool, tool_call_id: call.id ?? "", status: "error", response_metadata: belay && { belay } });
}

/** Names a conversation by its thread, or else by its first message, whose id a history keeps. */
function sessionOf(state: State, runtime: Runtime): string {
  return String(state._belaySession || runtime.configurable?.thread_id || state.messages[0]?.id || randomUUID());
}

/** Returns the messages of one type with which the list ends. */
function latest(messages: BaseMessage[], type: string): BaseMessage[] {
  return messages.slice(messages.findLastIndex((message) => message.type !== type) + 1);
}

/** Shows a refusal to the person and returns its text. Any other error goes on its way. */
function warned(error: unknown): string {
  if (!(error instanceof Refused)) throw error;
  console.warn(error.message);
  return error.message;
}
