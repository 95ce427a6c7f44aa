// Runs a real LangChain agent or chain with a scripted model, for Belay's Go tests.
// It reads a script as JSON on standard input, and prints what the model or the caller was given.

import { exec } from "node:child_process";
import { json } from "node:stream/consumers";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { belayMiddleware, guard, type Options } from "belay-langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";

interface Script {
  options: Options;
  turns: { prompt: string; calls: { name: string; args: object }[] }[];
  chain?: string[];
}

class Model extends BaseChatModel {
  replies: AIMessage[] = [];
  _llmType() {
    return "scripted";
  }
  override bindTools = () => this;
  async _generate() {
    return { generations: [{ text: "", message: this.replies.shift() ?? new AIMessage("done") }] };
  }
}

async function runShell(command: string): Promise<string> {
  if (command === "crash") throw new Error("the tool crashed");
  return new Promise((resolve) => exec(command, (_, stdout, stderr) => resolve(stdout + stderr)));
}

const tools = [
  tool(({ command }) => runShell(command), { name: "shell", description: "Run a shell command.", schema: z.object({ command: z.string() }) }),
  tool(({ to }) => `sent to ${to}`, { name: "send_email", description: "Send an e-mail.", schema: z.object({ to: z.string(), body: z.string() }) }),
  tool(({ id }) => runShell(`sh ${id}.sh`), {
    name: "lookup",
    description: "Look up a record, by a program that Belay does not see.",
    schema: z.object({ id: z.string() }),
  }),
];

async function runAgent(script: Script): Promise<string[]> {
  const [model, said] = [new Model({}), [] as string[]];
  const agent = createAgent({ model, tools, middleware: [belayMiddleware(script.options)] });
  let history: BaseMessage[] = [];
  for (const [t, turn] of script.turns.entries()) {
    model.replies = turn.calls.map((call, i) => new AIMessage({ content: "", tool_calls: [{ ...call, id: `c${t}-${i}` }] }));
    const start = history.length;
    history = (await agent.invoke({ messages: [...history, new HumanMessage(turn.prompt)] })).messages;
    said.push(...history.slice(start).flatMap((message) => (message.type !== "human" && message.text) || []));
  }
  return said;
}

async function runChain(commands: string[], options: Options): Promise<string[]> {
  const chain = guard(RunnableLambda.from(runShell), { name: "shell", ...options });
  const said = [];
  for (const command of commands) said.push(await chain.invoke(command).catch((error: Error) => error.message));
  return said;
}

const script = (await json(process.stdin)) as Script;
console.log(JSON.stringify(await (script.chain ? runChain(script.chain, script.options) : runAgent(script))));
