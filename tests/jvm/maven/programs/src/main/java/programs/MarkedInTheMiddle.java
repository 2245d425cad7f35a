package programs;

import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.bedrock.BedrockChatModel;
import dev.langchain4j.model.bedrock.BedrockSystemMessage;
import java.time.LocalTime;

public class MarkedInTheMiddle {
    private final BedrockChatModel model = BedrockChatModel.builder().modelId(Shared.ON_BEDROCK).build();

    public void answer(String question) {
        var system = BedrockSystemMessage.builder()
                .addTextWithCachePoint(Shared.RULES)
                .addText("Time: " + LocalTime.now())
                .build();
        model.chat(system, UserMessage.from(question));
    }
}
