import java.util.List;

/** Calls each named program twice. A program is a class with `answer(question)`, or one of the example's taggers. */
public class Driver {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            Class<?> program = Class.forName(name);
            Object instance = program.getConstructor().newInstance();
            for (String question : List.of("Where is my order?", "Do you sell hats?")) {
                if (name.endsWith("Tagger")) {
                    program.getMethod("tag", List.class).invoke(instance, List.of(question, "A wool scarf"));
                } else {
                    program.getMethod("answer", String.class).invoke(instance, question);
                }
            }
        }
        System.exit(0);
    }
}
