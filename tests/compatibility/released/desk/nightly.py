from datetime import datetime


def messages(question):
    return [{"role": "system", "content": f"It is {datetime.now()}."}, {"role": "user", "content": question}]
