"""A file's tokens, alike on every version of Python."""

import io
import tokenize

from promptlint.fixes.editor import Token, Unfixable
from promptlint.model.source import SourceFile


def tokens_of(text: str) -> list[Token]:
    source, found, opened = SourceFile("", text), [], []
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            name = tokenize.tok_name[token.type]
            start = source.offset(token.start[0], token.start[1] + 1)
            end = start + len(token.string)
            if name.endswith("STRING_START"):  # from Python 3.12 on, an f-string comes in parts
                opened.append(start)
            elif name.endswith("STRING_END"):
                start = opened.pop()
                found += [] if opened else [Token(start, end, "string")]
            elif not opened and token.string.strip():
                found.append(
                    Token(start, end, "string" if name == "STRING" else "comment" if name == "COMMENT" else "code")
                )
    except (tokenize.TokenError, SyntaxError):
        raise Unfixable("the edited file would not parse") from None
    return found


def encoding_of(data: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
