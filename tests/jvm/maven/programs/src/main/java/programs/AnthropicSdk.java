package programs;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.CacheControlEphemeral;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.Model;
import com.anthropic.models.messages.TextBlockParam;
import java.util.List;

public class AnthropicSdk {
    private final AnthropicClient client = AnthropicOkHttpClient.fromEnv();

    public void answer(String question) {
        var rules = TextBlockParam.builder().text(Shared.RULES).cacheControl(CacheControlEphemeral.builder().build());
        client.messages().create(MessageCreateParams.builder()
                .model(Model.CLAUDE_SONNET_4_6)
                .maxTokens(100)
                .systemOfTextBlockParams(List.of(rules.build()))
                .addUserMessage("Hello")
                .addAssistantMessage("How can I help?")
                .addUserMessage(question)
                .build());
    }
}
