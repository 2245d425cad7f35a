import openai

gpt = openai.OpenAI()


def send(opening, question):
    turns = [{"role": "system", "content": opening}, {"role": "user", "content": question}]
    return gpt.chat.completions.create(model="gpt-4o", messages=turns)
