// Drives one Node SDK as an application would, with the lines of JSON that python_driver.py describes.
// It is copied beside node_modules, so that its imports resolve.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Output, generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { z } from "zod";

const SYSTEM = "You are terse.";
const RESULT = "12 degrees";
const MOST_STEPS = 4;
const SCHEMAS = { get_weather: z.object({ city: z.string(), days: z.number() }), get_time: z.object({}) };
const TOOLS = [
  {
    name: "get_weather",
    parameters: {
      type: "object",
      properties: { city: { type: "string" }, days: { type: "integer" } },
      required: ["city", "days"],
    },
  },
  { name: "get_time", parameters: { type: "object", properties: {} } },
];
const VERDICT = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"], additionalProperties: false };

const given = (options) => Object.fromEntries(Object.entries(options).filter(([, value]) => value));
const textOf = (task, text) => (task.schema ? JSON.parse(text) : (text ?? ""));
const openaiClient = (task) => new OpenAI({ baseURL: `${task.url}/v1`, apiKey: task.key, maxRetries: 0 });

async function chatStep(task, request, signal) {
  const completions = openaiClient(task).chat.completions;
  if (task.style === "plain") return completions.create(request, { signal });
  return completions.stream(request, { signal }).finalChatCompletion();
}

async function openaiChat(task, signal) {
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: task.prompt },
  ];
  const request = given({
    model: task.model,
    messages,
    max_completion_tokens: task.cap,
    stop: task.stop,
    tools: task.tools && TOOLS.map((each) => ({ type: "function", function: each })),
    tool_choice: task.choice in SCHEMAS ? { type: "function", function: { name: task.choice } } : task.choice,
    response_format: task.schema && { type: "json_schema", json_schema: { name: "verdict", schema: VERDICT } },
    stream_options: task.style !== "plain" && { include_usage: true },
    reasoning_effort: task.reasoning && "low",
  });
  const made = [];
  for (let step = 1; ; step++) {
    const { choices, usage } = await chatStep(task, request, signal);
    const { message, finish_reason: finish } = choices[0];
    const calls = message.tool_calls ?? [];
    made.push(...calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]));
    if (!calls.length || step === MOST_STEPS) {
      const counts = [usage?.prompt_tokens, usage?.completion_tokens];
      return { text: textOf(task, message.content), calls: made, finish, usage: counts };
    }
    messages.push(message, ...calls.map((call) => ({ role: "tool", tool_call_id: call.id, content: RESULT })));
    delete request.tool_choice;
  }
}

async function responsesStep(task, request, signal) {
  const responses = openaiClient(task).responses;
  if (task.style === "plain") return responses.create(request, { signal });
  return responses.stream(request, { signal }).finalResponse();
}

async function openaiResponses(task, signal) {
  const input = [{ role: "user", content: task.prompt }];
  const request = given({
    model: task.model,
    instructions: SYSTEM,
    input,
    max_output_tokens: task.cap,
    tools: task.tools && TOOLS.map((each) => ({ type: "function", ...each })),
    tool_choice: task.choice in SCHEMAS ? { type: "function", name: task.choice } : task.choice,
    text: task.schema && { format: { type: "json_schema", name: "verdict", schema: VERDICT } },
    reasoning: task.reasoning && { effort: "low", summary: "auto" },
  });
  const made = [];
  for (let step = 1; ; step++) {
    const { output, output_text: text, status, usage } = await responsesStep(task, request, signal);
    const calls = output.filter((item) => item.type === "function_call");
    made.push(...calls.map((call) => [call.name, JSON.parse(call.arguments)]));
    if (!calls.length || step === MOST_STEPS) {
      return { text: textOf(task, text), calls: made, finish: status, usage: [usage?.input_tokens, usage?.output_tokens] };
    }
    input.push(...output.map(({ parsed_arguments: _, ...item }) => item));
    input.push(...calls.map((call) => ({ type: "function_call_output", call_id: call.call_id, output: RESULT })));
    delete request.tool_choice;
  }
}

function vercelModel(task) {
  const settings = { baseURL: `${task.url}/v1`, apiKey: task.key };
  if (task.protocol === "responses") return createOpenAI(settings).responses(task.model);
  if (task.protocol === "messages") return createAnthropic(settings)(task.model);
  const abilities = { name: "gateway", includeUsage: true, supportsStructuredOutputs: true };
  return createOpenAICompatible({ ...settings, ...abilities })(task.model);
}

const REASONING = {
  gateway: { reasoningEffort: "low" },
  openai: { reasoningEffort: "low", reasoningSummary: "auto", forceReasoning: true },
  anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } },
};

async function vercel(task, signal) {
  const made = [];
  const tools = Object.entries(SCHEMAS).map(([name, inputSchema]) => [
    name,
    tool({ inputSchema, execute: async (input) => made.push([name, input]) && RESULT }),
  ]);
  const choice = task.choice in SCHEMAS ? { type: "tool", toolName: task.choice } : task.choice;
  const request = {
    model: vercelModel(task),
    system: SYSTEM,
    prompt: task.prompt,
    maxRetries: 0,
    abortSignal: signal,
    stopWhen: stepCountIs(MOST_STEPS),
    prepareStep: ({ stepNumber }) => given({ toolChoice: stepNumber === 0 && choice }),
    ...given({
      maxOutputTokens: task.cap || (task.protocol === "messages" && 2048),
      stopSequences: task.stop,
      tools: task.tools && Object.fromEntries(tools),
      output: task.schema && Output.object({ schema: jsonSchema(VERDICT) }),
      providerOptions: task.reasoning && REASONING,
    }),
  };
  const run = task.style === "plain" ? await generateText(request) : await readStream(request);
  const { inputTokens, outputTokens } = await run.usage;
  const text = await (task.schema ? run.output : run.text);
  return { text, calls: made, finish: await run.finishReason, usage: [inputTokens, outputTokens] };
}

async function readStream(request) {
  const run = streamText({ ...request, onError() {} });
  for await (const part of run.fullStream) {
    if (part.type === "error") throw part.error;
  }
  return run;
}

const CLIENTS = {
  "openai-node": ["openai", { chat: openaiChat, responses: openaiResponses }],
  "vercel-ai": ["ai", { chat: vercel, responses: vercel, messages: vercel }],
};

async function attempt(drive, task) {
  const signal = AbortSignal.timeout(task.timeout * 1000);
  const hung = new Promise((resolve) => signal.addEventListener("abort", () => resolve({ hung: true })));
  const driven = drive(task, signal).catch((error) => ({
    error: (error instanceof Error && error.constructor.name.replace(/^_/, "")) || "an error",
    message: String(error?.message).slice(0, 300),
    status: error?.status ?? error?.statusCode,
  }));
  return Promise.race([hung, driven]);
}

globalThis.AI_SDK_LOG_WARNINGS = false;
process.on("unhandledRejection", () => {}); // a failed stream also rejects promises that no one asked for
const [packageName, drivers] = CLIENTS[process.argv[2]];
const manifest = new URL(`node_modules/${packageName}/package.json`, import.meta.url);
console.log(JSON.stringify(JSON.parse(readFileSync(manifest)).version));
for await (const line of createInterface({ input: process.stdin })) {
  const task = JSON.parse(line);
  console.log(JSON.stringify(await attempt(drivers[task.protocol], task)));
}
