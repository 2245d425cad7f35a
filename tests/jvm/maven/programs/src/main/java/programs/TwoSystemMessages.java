package programs;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

public class TwoSystemMessages {
    private final ChatModel model = Shared.claude().cacheSystemMessages(true).build();

    public void answer(String question) {
        List<ChatMessage> messages = new ArrayList<>();
        messages.add(SystemMessage.from(Shared.RULES));
        messages.add(UserMessage.from(question));
        messages.add(new SystemMessage("Trace: " + UUID.randomUUID()));
        model.chat(ChatRequest.builder().messages(messages).build());
    }
}
