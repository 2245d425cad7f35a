package programs;

import java.time.LocalDateTime;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.anthropic.api.AnthropicApi;
import org.springframework.ai.anthropic.api.AnthropicCacheOptions;
import org.springframework.ai.anthropic.api.AnthropicCacheStrategy;
import org.springframework.ai.chat.client.ChatClient;

public class Spring {
    private final ChatClient client;

    public Spring() {
        var api = AnthropicApi.builder().baseUrl(System.getenv("ANTHROPIC_BASE_URL")).apiKey("test").build();
        var options = AnthropicChatOptions.builder()
                .model(Shared.CLAUDE)
                .maxTokens(100)
                .cacheOptions(AnthropicCacheOptions.builder().strategy(AnthropicCacheStrategy.SYSTEM_ONLY).build())
                .build();
        client = ChatClient.builder(AnthropicChatModel.builder().anthropicApi(api).defaultOptions(options).build())
                .defaultSystem("Current time: {now}\n" + Shared.RULES)
                .build();
    }

    public void answer(String question) {
        client.prompt().system(system -> system.param("now", LocalDateTime.now())).user(question).call().content();
    }
}
