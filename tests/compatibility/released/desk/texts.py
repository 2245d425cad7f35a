RULES = "Answer the customer in plain and short words.\n" * 333
BRIEF = "Sort the ticket by its topic and its urgency.\n" * 70
BRIEF_KO = "고객에게 쉽고 짧은 말로 답하세요.\n" * 100
