package programs;

import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import java.text.MessageFormat;
import java.util.*;
import java.util.stream.Collectors;

/** All of its system prompt can be worked out. */
public class JavaText {
    enum Tone { KIND, CURT }

    record Shop(String name, int floors) {}

    private static final String BLOCK = """
            Margins go,   
              deeper ones stay,\s
            lines \
            join, and "quotes" need no \t\u00e9\101 escape: 한글 😀.
          """;

    private final Shop shop = new Shop("Hats", 2);

    private static String heading(String title) {
        return heading(title, "#");
    }

    private static String heading(String title, String mark) {
        return mark + ' ' + title.toUpperCase() + System.lineSeparator();
    }

    private static String describe(Tone tone) {
        return switch (tone) {
            case KIND -> "Be kind.";
            default -> "Be brief.";
        };
    }

    private void addShop(StringBuilder text) {
        text.append(shop).append(" has ").append(shop.floors()).append(" floors\n");
    }

    public void answer(String question) {
        StringBuilder text = new StringBuilder(BLOCK).append(heading("rules"));
        addShop(text);
        Map<String, String> limits = new LinkedHashMap<>();
        limits.put("returns", "30 days");
        limits.put("delivery", "2 days");
        limits.forEach((name, limit) -> text.append(String.format("%s: %s%n", name, limit)));
        for (String item : List.of("caps", "scarves")) {
            text.append("- ").append(item).append('\n');
        }
        text.append("%2$s before %1$s, %3$d%%\n".formatted("b", "a", 100));
        text.append(MessageFormat.format("{0} isn''t {1}\n", "this", "that"));
        text.append(List.of(" a", "b ").stream().map(item -> item.trim()).collect(Collectors.joining(", ", "[", "]")));
        text.append(String.join("/", "x", "y")).append(List.of(1, 2)).append(true).append(1 + 2 + "3" + 4);
        text.append("{tone} {tone}".replace("{tone}", describe(Tone.KIND)));
        Shared.claude().build().chat(SystemMessage.from(text.toString()), UserMessage.from(question));
    }
}
