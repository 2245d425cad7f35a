package programs;

import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.anthropic.api.AnthropicApi;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.PromptChatMemoryAdvisor;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;

/** This advisor writes the earlier turns into the system prompt. */
public class SpringMemory {
    private final ChatClient client = ChatClient.builder(AnthropicChatModel.builder()
                    .anthropicApi(AnthropicApi.builder().baseUrl(System.getenv("ANTHROPIC_BASE_URL")).apiKey("test").build())
                    .defaultOptions(AnthropicChatOptions.builder().model(Shared.CLAUDE).maxTokens(100).build())
                    .build())
            .defaultAdvisors(PromptChatMemoryAdvisor.builder(MessageWindowChatMemory.builder().build()).build())
            .build();

    public void answer(String question) {
        client.prompt().system(Shared.RULES).user(question).call().content();
    }
}
