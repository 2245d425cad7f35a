package programs;

import static programs.Shared.RULES;

import java.time.Instant;
import software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeClient;
import software.amazon.awssdk.services.bedrockruntime.model.*;

public class Converse {
    private final BedrockRuntimeClient client = BedrockRuntimeClient.create();

    public void answer(String question) {
        CachePointBlock point = CachePointBlock.builder().type(CachePointType.DEFAULT).ttl(CacheTTL.VALUE_1_H).build();
        ConverseRequest.Builder request = ConverseRequest.builder().modelId(Shared.ON_BEDROCK);
        request.system(
                SystemContentBlock.fromText("Current time: " + Instant.now() + "\n" + RULES),
                SystemContentBlock.builder().cachePoint(point).build());
        request.messages(Message.builder().role(ConversationRole.USER).content(ContentBlock.fromText(question)).build());
        client.converse(request.build());
    }
}
