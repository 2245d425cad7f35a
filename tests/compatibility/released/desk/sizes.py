import litellm

from desk.texts import BRIEF_KO

OPENINGS = {"en": "You sort tickets.\n" * 150, "ko": BRIEF_KO}


def short(question, model):
    turns = [
        {"role": "system", "content": "Name the product that the ticket is about.\n" * 90},
        {"role": "user", "content": question},
    ]
    return litellm.completion(model=model, messages=turns)


def translated(locale, question):
    turns = [{"role": "system", "content": OPENINGS[locale]}, {"role": "user", "content": question}]
    return litellm.completion(model="gpt-4o", messages=turns)
