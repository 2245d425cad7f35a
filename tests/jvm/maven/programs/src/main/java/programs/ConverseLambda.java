package programs;

import software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeClient;
import software.amazon.awssdk.services.bedrockruntime.model.ContentBlock;
import software.amazon.awssdk.services.bedrockruntime.model.Message;
import software.amazon.awssdk.services.bedrockruntime.model.SystemContentBlock;

public class ConverseLambda {
    private final BedrockRuntimeClient client = BedrockRuntimeClient.create();

    public void answer(String question) {
        var message = Message.builder().role("user").content(ContentBlock.fromText(question)).build();
        client.converse(request -> request
                .modelId(Shared.ON_BEDROCK)
                .system(SystemContentBlock.fromText(Shared.RULES))
                .messages(message));
    }
}
