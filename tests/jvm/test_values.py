"""What the JDK and Kotlin make of clocks, random values and collections."""

import pytest

JAVA = """
    class Bot {
        enum Tone { KIND, CURT }
        static final DateTimeFormatter DAY = DateTimeFormatter.ofPattern("EEEE, d 'of the month' MMMM");
        ChatModel model;
        void answer(String question) {
            model.chat(SystemMessage.from("Note: " + %s + "\\nRULES"), UserMessage.from(question)); %s
        }
    }
"""
KOTLIN = """
    fun LocalDateTime.pretty(): String = format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm"))
    val today get() = LocalDate.now()
    class Bot(private val model: ChatModel) {
        fun answer(question: String) {
            model.chat(SystemMessage("Note: ${%s}\\nRULES"), UserMessage(question)) %s
        }
    }
"""


def marked(code):
    return f"«{code}»" if code else ""


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("Instant.now()", 101),
        ("new Date()", 101),
        ("System.currentTimeMillis()", 101),
        ('java.time.ZonedDateTime.now(ZoneId.of("UTC")).format(DateTimeFormatter.ISO_OFFSET_DATE_TIME)', 101),
        ('new SimpleDateFormat("yyyy-MM-dd HH:mm").format(Calendar.getInstance().getTime())', 101),
        ("LocalDateTime.now().truncatedTo(ChronoUnit.MINUTES)", 101),
        ('String.format("%tT", new Date())', 101),
        ("LocalDate.now().plusDays(1)", 102),
        ("LocalDateTime.now().format(DAY)", 102),
        ("DAY.format(LocalDateTime.now())", 102),
        ("LocalDateTime.now().toLocalDate()", 102),
        ("Instant.now().toString().substring(0, 10)", 102),
        ("Instant.now().truncatedTo(ChronoUnit.DAYS)", 102),
        ('String.format("%tF", new Date())', 102),
        ("LocalDate.now().getYear()", None),
        ("ZonedDateTime.now().getOffset()", None),
        ("LocalDate.of(2024, 1, 1)", None),
        ("new Date(0)", None),
        ("UUID.randomUUID().toString().substring(0, 8)", 103),
        ("new Random().nextInt(100)", 103),
        ("ThreadLocalRandom.current().nextInt(100)", 103),
        ('Set.of("a", "b", "c")', 105),
        ('Map.of("a", 1, "b", 2)', 105),
        ('String.join(",", Map.of("a", 1, "b", 2).keySet())', 105),
        ("new HashSet<>(List.of(Tone.KIND, Tone.CURT))", 105),
        ('new HashSet<>(List.of("a", "b"))', None),
        ('new TreeSet<>(Set.of("a", "b"))', None),
        ('new TreeMap<>(Map.of("a", 1, "b", 2))', None),
        ('Set.of("a", "b").stream().sorted().map(String::trim).collect(Collectors.joining(","))', None),
        ('Map.of("a", 1, "b", 2).get("a")', None),
        ('Set.of("a")', None),
        ('System.getenv("REGION")', None),
        ("question.trim()", 104),
    ],
)
def test_java(holds, value, code):
    holds({"Bot.java": JAVA % (value, marked(code))}, "langchain4j")


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("LocalDateTime.now().pretty()", 101),
        ("Clock.System.now()", 101),
        ("Clock.System.now().toLocalDateTime(TimeZone.UTC).date", 102),
        ("LocalDateTime.now().dayOfWeek", 102),
        ("today", 102),
        ("Instant.now().toString().take(10)", 102),
        ("LocalDate.now().year", None),
        ("Uuid.random()", 103),
        ('listOf("a", "b").random()', 103),
        ('listOf("a", "b").shuffled().joinToString()', 103),
        ('listOf("a", "b").mapIndexed { at, it -> if (at > 5) "${Instant.now()}" else it }.joinToString()', None),
        ('buildString { listOf("a").forEachIndexed { at, _ -> if (at == 0) append(Instant.now()) } }', 101),
        ('setOf("a", "b").joinToString()', None),
        ('mapOf("a" to 1, "b" to 2).entries.joinToString { it.key }', None),
    ],
)
def test_kotlin(holds, value, code):
    holds({"Bot.kt": KOTLIN % (value, marked(code))}, "langchain4j")
