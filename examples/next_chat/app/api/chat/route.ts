import { anthropic } from "@ai-sdk/anthropic";
import { convertToModelMessages, streamText } from "ai";
import { systemPrompt } from "@/lib/prompt";

export async function POST(request: Request) {
  const { messages } = await request.json();
  const result = streamText({
    model: anthropic("claude-sonnet-4-5"),
    system: systemPrompt({ timeZone: "Europe/Lisbon" }),
    messages: await convertToModelMessages(messages),
  });
  return result.toUIMessageStreamResponse();
}
